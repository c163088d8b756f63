package java

import (
	"strings"
	"unicode"
)

// namedSet returns the set that \p{name} stands for, or nil.
func (p *regexParser) namedSet(name string) runeSet {
	if key, value, ok := strings.Cut(name, "="); ok {
		switch strings.ToLower(key) {
		case "sc", "script":
			return script(value)
		case "blk", "block":
			return block(value)
		case "gc", "general_category":
			return p.category(value)
		}
		return nil
	}
	if rest, ok := strings.CutPrefix(name, "In"); ok {
		return block(rest)
	}
	if rest, ok := strings.CutPrefix(name, "Is"); ok {
		for _, set := range []runeSet{p.binaryProperty(strings.ToUpper(rest)), p.category(rest)} {
			if set != nil {
				return set
			}
		}
		return script(rest)
	}
	if set := p.posixClass(name); set != nil {
		return set
	}
	return p.category(name)
}

func (p *regexParser) posixClass(name string) runeSet {
	if p.has(UnicodeCharacterClass) {
		return p.binaryProperty(strings.ToUpper(name))
	}
	if p.has(CaseInsensitive) && (name == "Lower" || name == "Upper") {
		name = "Alpha"
	}
	return rangesOf(map[string]string{
		"Lower": "az", "Upper": "AZ", "Alpha": "AZaz", "Digit": "09", "Alnum": "09AZaz", "XDigit": "09AFaf",
		"Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "\t\t  ", "Space": "\t\r  ", "Cntrl": "\x00\x1f\x7f\x7f",
	}[name])
}

// category returns a general category, or one of the other sets that Java files with them.
func (p *regexParser) category(name string) runeSet {
	switch name {
	case "Lu", "Ll", "Lt":
		if p.has(CaseInsensitive) {
			return tables(unicode.Lu, unicode.Ll, unicode.Lt)
		}
	case "ASCII":
		return runeSet{{0, 0x7f}}
	case "L1":
		return runeSet{{0, 0xff}}
	case "all":
		return runeSet{}.complement()
	case "LD", "javaLetterOrDigit":
		return tables(unicode.L, unicode.Nd)
	case "javaLowerCase", "javaUpperCase", "javaTitleCase", "javaLetter", "javaDigit", "javaAlphabetic", "javaIdeographic":
		return p.binaryProperty(strings.ToUpper(strings.TrimPrefix(name, "java")))
	case "javaSpaceChar":
		return tables(unicode.Z)
	case "javaWhitespace":
		return tables(unicode.Z).intersect(setOf(noBreakSpaces).complement()).union(rangesOf("\t\r\x1c\x1f"))
	case "javaISOControl":
		return tables(unicode.Cc)
	case "javaJavaIdentifierStart":
		return tables(unicode.L, unicode.Nl, unicode.Sc, unicode.Pc)
	case "javaJavaIdentifierPart":
		return tables(unicode.L, unicode.Nl, unicode.Sc, unicode.Pc, unicode.Nd, unicode.Mc, unicode.Mn, unicode.Cf).
			union(rangesOf("\x00\x08\x0e\x1b\x7f\u009f"))
	}
	if table := unicode.Categories[name]; table != nil {
		return tables(table)
	}
	return nil
}

func (p *regexParser) binaryProperty(name string) runeSet {
	switch name {
	case "LOWER", "LOWERCASE", "UPPER", "UPPERCASE", "TITLECASE":
		if p.has(CaseInsensitive) {
			return tables(unicode.Ll, unicode.Other_Lowercase, unicode.Lu, unicode.Other_Uppercase, unicode.Lt)
		}
	}
	return binaryProperty(name)
}

// binaryProperty returns a Unicode property by its name in upper case, or nil.
func binaryProperty(name string) runeSet {
	switch strings.ReplaceAll(name, "_", "") {
	case "ALPHA", "ALPHABETIC":
		return tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic)
	case "LETTER":
		return tables(unicode.L)
	case "LOWER", "LOWERCASE":
		return tables(unicode.Ll, unicode.Other_Lowercase)
	case "UPPER", "UPPERCASE":
		return tables(unicode.Lu, unicode.Other_Uppercase)
	case "TITLECASE":
		return tables(unicode.Lt)
	case "IDEOGRAPHIC":
		return tables(unicode.Ideographic)
	case "DIGIT":
		return tables(unicode.Nd)
	case "ALNUM":
		return binaryProperty("ALPHA").union(tables(unicode.Nd))
	case "XDIGIT", "HEXDIGIT":
		return tables(unicode.Nd, unicode.Hex_Digit)
	case "PUNCT", "PUNCTUATION":
		return tables(unicode.P)
	case "CNTRL", "CONTROL":
		return tables(unicode.Cc)
	case "SPACE", "WHITESPACE":
		return tables(unicode.White_Space)
	case "BLANK":
		return tables(unicode.Zs).union(setOf("\t"))
	case "GRAPH":
		return tables(unicode.Z, unicode.Cc, unicode.Cs, unicode.Cn).complement()
	case "PRINT":
		return binaryProperty("GRAPH").union(tables(unicode.Zs))
	case "ASSIGNED":
		return tables(unicode.Cn).complement()
	case "JOINCONTROL":
		return tables(unicode.Join_Control)
	case "NONCHARACTERCODEPOINT":
		return tables(unicode.Noncharacter_Code_Point)
	case "WORD":
		return binaryProperty("ALNUM").union(tables(unicode.M, unicode.Pc, unicode.Join_Control))
	}
	return nil
}

func script(name string) runeSet {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) {
			return tables(table)
		}
	}
	return nil
}

// block returns one of the Unicode blocks in common use. Go's library has no table of them.
func block(name string) runeSet {
	name = strings.ToUpper(strings.NewReplacer(" ", "", "_", "", "-", "").Replace(name))
	found, ok := map[string]runeRange{
		"BASICLATIN": {0, 0x7F}, "LATIN1SUPPLEMENT": {0x80, 0xFF}, "LATINEXTENDEDA": {0x100, 0x17F},
		"LATINEXTENDEDB": {0x180, 0x24F}, "IPAEXTENSIONS": {0x250, 0x2AF}, "SPACINGMODIFIERLETTERS": {0x2B0, 0x2FF},
		"COMBININGDIACRITICALMARKS": {0x300, 0x36F}, "GREEK": {0x370, 0x3FF}, "GREEKANDCOPTIC": {0x370, 0x3FF},
		"CYRILLIC": {0x400, 0x4FF}, "ARMENIAN": {0x530, 0x58F}, "HEBREW": {0x590, 0x5FF}, "ARABIC": {0x600, 0x6FF},
		"DEVANAGARI": {0x900, 0x97F}, "BENGALI": {0x980, 0x9FF}, "TAMIL": {0xB80, 0xBFF}, "THAI": {0xE00, 0xE7F},
		"GEORGIAN": {0x10A0, 0x10FF}, "HANGULJAMO": {0x1100, 0x11FF}, "LATINEXTENDEDADDITIONAL": {0x1E00, 0x1EFF},
		"GREEKEXTENDED": {0x1F00, 0x1FFF}, "GENERALPUNCTUATION": {0x2000, 0x206F}, "CURRENCYSYMBOLS": {0x20A0, 0x20CF},
		"ARROWS": {0x2190, 0x21FF}, "MATHEMATICALOPERATORS": {0x2200, 0x22FF}, "BOXDRAWING": {0x2500, 0x257F},
		"MISCELLANEOUSSYMBOLS": {0x2600, 0x26FF}, "DINGBATS": {0x2700, 0x27BF},
		"CJKSYMBOLSANDPUNCTUATION": {0x3000, 0x303F}, "HIRAGANA": {0x3040, 0x309F}, "KATAKANA": {0x30A0, 0x30FF},
		"CJKUNIFIEDIDEOGRAPHSEXTENSIONA": {0x3400, 0x4DBF}, "CJKUNIFIEDIDEOGRAPHS": {0x4E00, 0x9FFF},
		"HANGULSYLLABLES": {0xAC00, 0xD7AF}, "PRIVATEUSEAREA": {0xE000, 0xF8FF}, "VARIATIONSELECTORS": {0xFE00, 0xFE0F},
		"HALFWIDTHANDFULLWIDTHFORMS": {0xFF00, 0xFFEF}, "SPECIALS": {0xFFF0, 0xFFFF},
		"MISCELLANEOUSSYMBOLSANDPICTOGRAPHS": {0x1F300, 0x1F5FF}, "EMOTICONS": {0x1F600, 0x1F64F},
		"TRANSPORTANDMAPSYMBOLS": {0x1F680, 0x1F6FF}, "SUPPLEMENTALSYMBOLSANDPICTOGRAPHS": {0x1F900, 0x1F9FF},
	}[name]
	if !ok {
		return nil
	}
	return runeSet{found}
}

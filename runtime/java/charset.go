package java

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Charset is Charset.forName. It takes the IANA names and Java's aliases, in any case.
//
// Every name of UTF-8 gives [unicode.UTF8], so a caller can compare with that and skip the conversion.
// An encoder fails on a character that its charset lacks, where Java writes a question mark.
func Charset(name string) (encoding.Encoding, error) {
	key := strings.ToLower(name)
	bare := strings.NewReplacer("-", "", "_", "").Replace(key)
	switch bare {
	case "utf8", "unicode11utf8":
		return unicode.UTF8, nil
	case "utf16", "unicode", "unicodebig":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM), nil
	case "utf16be", "xutf16be", "unicodebigunmarked", "iso10646ucs2":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case "utf16le", "xutf16le", "unicodelittleunmarked":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case "xutf16lebom", "unicodelittle":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	case "utf32", "utf32be", "xutf32be":
		return readsBOM{utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), utf32.UTF32(utf32.BigEndian, utf32.UseBOM)}, nil
	case "utf32le", "xutf32le":
		return readsBOM{utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)}, nil
	case "xutf32bebom", "utf32bebom":
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM), nil
	case "xutf32lebom", "utf32lebom":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), nil
	}
	if name == Trim(name) {
		for _, candidate := range []string{key, ianaName(bare)} {
			// The index gives nil for a name that it knows and does not implement.
			if charset, err := ianaindex.IANA.Encoding(candidate); err == nil && charset != nil {
				return withJavaLineEnds(charset), nil
			}
		}
	}
	return nil, fmt.Errorf("%s is not a supported character set; use a name such as UTF-8, ISO-8859-1 or windows-1252", Excerpt(name))
}

// ebcdic is a charset whose line end, NL, is LF to Java and U+0085 to x/text.
type ebcdic struct {
	encoding.Encoding
	// swaps says that the charset's LF is U+0085 in turn.
	swaps bool
}

func withJavaLineEnds(charset encoding.Encoding) encoding.Encoding {
	switch charset {
	case charmap.CodePage037, charmap.CodePage1140, charmap.CodePage1047:
		return ebcdic{charset, charset == charmap.CodePage1047}
	}
	return charset
}

func (c ebcdic) NewDecoder() *encoding.Decoder {
	return &encoding.Decoder{Transformer: transform.Chain(c.Encoding.NewDecoder(), c.replacing('\u0085', '\n'))}
}

func (c ebcdic) NewEncoder() *encoding.Encoder {
	return &encoding.Encoder{Transformer: transform.Chain(c.replacing('\n', '\u0085'), c.Encoding.NewEncoder())}
}

func (c ebcdic) replacing(from, to rune) transform.Transformer {
	return runes.Map(func(char rune) rune {
		switch {
		case char == from:
			return to
		case char == to && c.swaps:
			return from
		}
		return char
	})
}

// readsBOM is a charset that skips a byte order mark and writes none.
type readsBOM struct {
	encoding.Encoding
	reading encoding.Encoding
}

func (c readsBOM) NewDecoder() *encoding.Decoder { return c.reading.NewDecoder() }

// ianaName translates the aliases that only Java has, given in lower case with no separators. Where x/text
// lacks a charset but has a superset of it, that is used.
func ianaName(alias string) string {
	switch alias {
	case "ascii", "ascii7", "646", "default":
		return "us-ascii"
	case "sjis", "xsjis", "shiftjis", "ms932", "windows31j", "windows932", "cswindows31j":
		return "shift_jis"
	case "eucjp", "xeucjp", "eucjis":
		return "euc-jp"
	case "jis", "iso2022jp":
		return "iso-2022-jp"
	case "euckr", "ksc5601", "5601", "ms949", "windows949", "xwindows949":
		return "euc-kr"
	case "gb2312", "euccn", "xeuccn", "gb231280", "gb23121980", "ms936", "xmswin936":
		return "gbk"
	case "big5hkscs", "ms950", "windows950", "xwindows950":
		return "big5"
	case "tis620", "ms874", "xwindows874", "iso885911", "xiso885911":
		return "windows-874"
	case "koi8", "koi8r":
		return "koi8-r"
	case "koi8u":
		return "koi8-u"
	case "macroman", "xmacroman":
		return "macintosh"
	case "latin9", "latin0", "l9":
		return "iso-8859-15"
	case "cp858", "ibm858":
		return "ibm00858"
	case "cp1140", "ibm1140":
		return "ibm01140"
	}
	if part, ok := strings.CutPrefix(strings.TrimPrefix(alias, "iso"), "8859"); ok {
		return "iso-8859-" + part
	}
	if page, ok := strings.CutPrefix(alias, "cp125"); ok {
		return "windows-125" + page
	}
	return "ibm" + strings.TrimPrefix(strings.TrimPrefix(alias, "cp"), "ibm")
}

package java

// An offsetStyle is one of the ways in which the letter X writes an offset, by how often it is repeated.
type offsetStyle uint8

const (
	offsetHours         offsetStyle = iota + 1 // +01, or +0130 if need be
	offsetMinutes                              // +0100
	offsetMinutesColon                         // +01:00
	offsetWithoutColons                        // +0100, or +010015 if need be
	offsetWithColons                           // +01:00, or +01:00:15 if need be
)

func (o offsetStyle) hasColons() bool { return o == offsetMinutesColon || o == offsetWithColons }

func appendOffset(dst []byte, seconds int, style offsetStyle) []byte {
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	dst = appendPadded(append(dst, sign), int64(seconds/3600), 2)
	if minutes := seconds / 60 % 60; minutes != 0 || style != offsetHours {
		dst = appendOffsetPart(dst, minutes, style)
	}
	if seconds%60 != 0 && style >= offsetWithoutColons {
		dst = appendOffsetPart(dst, seconds%60, style)
	}
	return dst
}

func appendOffsetPart(dst []byte, n int, style offsetStyle) []byte {
	if style.hasColons() {
		dst = append(dst, ':')
	}
	return appendPadded(dst, int64(n), 2)
}

// scanOffset reads a sign, two digits of hours, and what it is allowed of minutes and seconds.
// The size is 0 if s does not start with an offset.
func scanOffset(s string, colons, needMinutes, allowSeconds bool) (seconds, size int) {
	if s == "" || s[0] != '+' && s[0] != '-' {
		return 0, 0
	}
	size = 1
	for part, unit := range [...]int{3600, 60, 1} {
		at := size
		if colons && part > 0 {
			at++
		}
		ok := at+2 <= len(s) && isDigit(s[at]) && isDigit(s[at+1]) && s[at] < '6' && (at == size || s[size] == ':')
		if !ok && (part == 0 || part == 1 && needMinutes) {
			return 0, 0
		}
		if !ok || part == 2 && !allowSeconds {
			break
		}
		seconds, size = seconds+unit*int((s[at]-'0')*10+s[at+1]-'0'), at+2
	}
	if s[0] == '-' {
		seconds = -seconds
	}
	return seconds, size
}

// appendGMTOffset appends GMT+01:00, or GMT+1 if it is not to be long.
func appendGMTOffset(dst []byte, seconds int, long bool) []byte {
	dst = append(dst, "GMT"...)
	if seconds == 0 {
		return dst
	}
	hours := len(dst) + 1
	dst = appendOffset(dst, seconds, offsetWithColons)
	if !long && seconds%3600 == 0 {
		dst = dst[:hours+2]
	}
	if !long && dst[hours] == '0' {
		dst = append(dst[:hours], dst[hours+1:]...)
	}
	return dst
}

// scanGMTOffset reads what appendGMTOffset writes after GMT, which may be nothing.
func scanGMTOffset(s string, long bool) (seconds, size int, ok bool) {
	if s == "" || s[0] != '+' && s[0] != '-' {
		return 0, 0, true
	}
	if !long && (len(s) < 3 || !isDigit(s[2])) {
		seconds, size = scanOffset(s[:1]+"0"+s[1:min(len(s), 8)], true, false, true)
		return seconds, size - 1, size > 0
	}
	seconds, size = scanOffset(s, true, long, true)
	return seconds, size, size > 0
}

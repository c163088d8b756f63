package expression

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"

	"millrace.dev/millrace/runtime/java"
)

func encodingFunctions() map[string]*function {
	likeJava := strings.NewReplacer("%2A", "*", "~", "%7E")
	return map[string]*function{
		"urlEncode":    mapText(null, func(s string) string { return likeJava.Replace(url.QueryEscape(s)) }),
		"urlDecode":    tryText(null, urlDecode),
		"base64Encode": mapText(null, func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
		"base64Decode": tryText(null, base64Decode),
	}
}

func urlDecode(s string) (string, error) {
	decoded, err := url.QueryUnescape(s)
	if err != nil {
		return "", err
	}
	return textunicode.UTF8.NewDecoder().String(decoded)
}

// base64Decode allows the padding to be left out, and no line breaks.
func base64Decode(s string) (string, error) {
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(s, "=") {
		encoding = base64.StdEncoding
	}
	decoded, err := encoding.DecodeString(s)
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(s, "\r\n") {
		return "", errors.New("the text holds a line break; remove it with trim or replaceAll")
	}
	return textunicode.UTF8.NewDecoder().String(string(decoded))
}

var (
	schemeSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*$`) })
	hostSyntax   = sync.OnceValue(func() *regexp.Regexp {
		const label = `[[:alnum:]]([[:alnum:]-]*[[:alnum:]])?`
		return regexp.MustCompile(`^(` + label + `|(` + label + `\.)+[[:alpha:]]([[:alnum:]-]*[[:alnum:]])?)\.?$`)
	})
)

// getURI follows the seven-argument constructor of java.net.URI, whose escaping differs from net/url's.
func getURI(_ value, args []value) (value, error) {
	scheme, user, host, path, query, fragment := args[0], args[1], args[2], args[4], args[5], args[6]
	port, err := strconv.ParseInt(args[3].s, 10, 32)
	if err != nil || port < -1 && !host.isNull() {
		return null, fmt.Errorf("the port must be a number, or -1 for none, not %s", java.Excerpt(args[3].s))
	}
	var b strings.Builder
	write := func(before string, part value, allowed, after string) {
		if !part.isNull() {
			b.WriteString(before + escapeURIPart(part.s, allowed) + after)
		}
	}
	if !scheme.isNull() {
		if !schemeSyntax().MatchString(scheme.s) {
			return null, fmt.Errorf("%s is not a scheme", java.Excerpt(scheme.s))
		}
		if path.s != "" && path.s[0] != '/' || host.isNull() && path.s == "" && query.isNull() {
			return null, fmt.Errorf("the path must start with /, unlike %s", java.Excerpt(path.s))
		}
		b.WriteString(scheme.s + ":")
	}
	if !host.isNull() {
		name, err := uriHost(host.s, user.isNull() && port == -1)
		if err != nil {
			return null, err
		}
		b.WriteString("//")
		write("", user, ";:&=+$,", "@")
		if b.WriteString(name); port != -1 {
			b.WriteString(":" + strconv.FormatInt(port, 10))
		}
	}
	write("", path, ";:&=+$,@/", "")
	write("?", query, ";:&=+$,@/?[]", "")
	write("#", fragment, ";:&=+$,@/?[]", "")
	return stringValue(b.String()), nil
}

func uriHost(host string, mayBeEmpty bool) (string, error) {
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(host, "["), "]"))
	switch {
	case err == nil && address.Is6():
		return "[" + strings.Trim(host, "[]") + "]", nil
	case err == nil && !strings.ContainsAny(host, "[]"), hostSyntax().MatchString(host), host == "" && mayBeEmpty:
		return host, nil
	}
	return "", fmt.Errorf("%s is not a host name or an IP address", java.Excerpt(host))
}

// escapeURIPart leaves alone the unreserved characters, the allowed ones, and visible ones outside ASCII.
func escapeURIPart(s, allowed string) string {
	var b strings.Builder
	for _, c := range s {
		visible := !unicode.IsControl(c) && !unicode.Is(unicode.Z, c)
		if visible && (c > unicode.MaxASCII || unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("_-!.~'()*"+allowed, c)) {
			b.WriteRune(c)
			continue
		}
		for _, octet := range []byte(string(c)) {
			fmt.Fprintf(&b, "%%%02X", octet)
		}
	}
	return b.String()
}

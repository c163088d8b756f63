package grok

import (
	"strings"
	"testing"
)

func TestEveryStandardPatternCompiles(t *testing.T) {
	patterns := NewPatterns("")
	for name := range patterns {
		if _, err := patterns.Compile("%{" + name + "}"); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCaptures(t *testing.T) {
	patterns := NewPatterns("# ours\r\nORDER  [A-Z]{2}-%{INT:serial}\r\n")
	for _, test := range [][3]string{
		{
			"%{COMBINEDAPACHELOG}", `2001:db8::1 - ana [06/May/2024:07:08:09 +0200] "GET /a?b=1 HTTP/1.1" 200 - "-" "curl/8"`,
			"clientip=2001:db8::1 ident=- auth=ana timestamp=06/May/2024:07:08:09 +0200 verb=GET request=/a?b=1 httpversion=1.1 response=200 referrer=- agent=curl/8",
		},
		{"%{SYSLOGBASE}", "Oct  1 22:14:15 10.0.0.1 sshd[42]: x", "timestamp=Oct  1 22:14:15 logsource=10.0.0.1 program=sshd pid=42"},
		{`%{ORDER:order.id} (?<to_whom>\w+) %{NUMBER:n:int} %{TAG:tag=x{2}}`, "> AB-007 bo 1.5 xx", "order.id=AB-007 serial=007 to_whom=bo n=1.5 tag=xx"},
		{"%{IP:ip}", "at 07:08:09 from 192.168.10.254", "ip=192.168.10.254"},
	} {
		e, err := patterns.Compile(test[0])
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		_, err = e.Find(test[1], func(i int, text string) { got = append(got, e.Captures[i].Field+"="+text) })
		if strings.Join(got, " ") != test[2] || err != nil {
			t.Errorf("%s: got %q, %v", test[0], got, err)
		}
	}
}

func TestBadExpressions(t *testing.T) {
	for text, want := range map[string]string{"%{NOPE:x}": "NOPE", "%{LOOP}": "by itself", "%{INT:x}(": ""} {
		if _, err := NewPatterns("LOOP a%{LOOP}").Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

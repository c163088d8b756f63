package syslog

import (
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Message{
		"<34>Oct  1 22:14:15 web-1 su: failed\r\n":      {Priority: "34", Severity: 2, Facility: 4, Timestamp: "Oct  1 22:14:15", Hostname: "web-1", Body: "su: failed"},
		"<13>1 2024-05-06T07:08:09.5+02:00 ::1 app - x": {Priority: "13", Severity: 5, Facility: 1, Version: "1", Timestamp: "2024-05-06T07:08:09.5+02:00", Hostname: "::1", Body: "app - x"},
		"<0>2024-05-06T07:08:09Z h a\nb":                {Priority: "0", Timestamp: "2024-05-06T07:08:09Z", Hostname: "h", Body: "a\nb"},
		"<0>1 - - ":                                     {Priority: "0", Version: "1"},
	} {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Parse(%q) = %+v, %v", text, got, err)
		}
	}
}

func TestParse5424(t *testing.T) {
	got, err := Parse5424(`<165>1 - host app 87 - [a@1 x="q\"\]\n" y=""][b] ` + "\uFEFFhello")
	want := Message{
		Priority: "165", Severity: 5, Facility: 20, Version: "1", Hostname: "host", AppName: "app", ProcID: "87", Body: "hello",
		Structured: []Element{{"a@1", []Parameter{{"x", `q"]\n`}, {"y", ""}}}, {ID: "b"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for text, cause := range map[string]string{
		"hello": "priority", "<1>Oct 11 22:14:15 h x": "version", "<1>1 today h a p m -": "timestamp",
		"<1>1 - h a p m text": "structured data", `<1>1 - h a p m [a x="1]`: `name="value"`, `<1>1 - h a p m [a x="1"`: "bracket",
	} {
		if _, err := Parse5424(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Parse5424(%q) = %v, want %q", text, err, cause)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`<165>1 - host app 87 - [a@1 x="q\"" y=""][b] hello`)
	f.Add("<34>Oct  1 22:14:15 web-1 su: failed")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (Message, error){Parse, Parse5424} {
			if m, err := parse(text); err == nil && !strings.Contains(text, m.Body) {
				t.Errorf("the body %q is not in the message", m.Body)
			}
		}
	})
}

package java

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Each line of testdata/openjdk.jsonl is an operation, its arguments, and what OpenJDK 25 answered.
// The questions are mostly random. Those that fall under a difference in docs/compatibility.md are left out.
func TestAgainstOpenJDK(t *testing.T) {
	data, err := os.ReadFile("testdata/openjdk.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var fields []string
		if err := json.Unmarshal(line, &fields); err != nil {
			t.Fatal(err)
		}
		question, want := fields[:len(fields)-1], fields[len(fields)-1]
		got, err := operations[question[0]](question[1:])
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%q: got %q (%v), want %q", question, got, err, want)
		}
	}
}

var operations = map[string]func(args []string) (string, error){
	"regex":   withRegex(func(re *Regex, args []string) (string, error) { return describeMatches(re, args[0]) }),
	"replace": withRegex(func(re *Regex, args []string) (string, error) { return re.ReplaceAll(args[0], args[1]) }),
	"split": withRegex(func(re *Regex, args []string) (string, error) {
		limit, _ := strconv.Atoi(args[1])
		pieces, err := re.Split(args[0], limit)
		return fmt.Sprintf("%d:%s", len(pieces), strings.Join(pieces, "|")), err
	}),
	"format": withDatePattern(func(p *DatePattern, text string, zone *time.Location) (string, error) {
		t, err := time.Parse(time.RFC3339Nano, text)
		return p.Format(t.In(zone)), err
	}),
	"parse": withDatePattern(func(p *DatePattern, text string, zone *time.Location) (string, error) {
		parsed, err := p.ParseFields(text)
		if p.style == SimpleDates {
			return FormatInstant(parsed.In(zone)), err
		}
		return fmt.Sprint(FormatInstant(parsed.In(zone)), " ", parsed.HasDate, parsed.HasTime), err
	}),
	"instant": func(args []string) (string, error) {
		t, err := ParseInstant(args[0])
		return FormatInstant(t), err
	},
	"zone": func(args []string) (string, error) {
		zone, err := Zone(args[0])
		return zone.String(), err
	},
	"double": func(args []string) (string, error) {
		d, err := ParseDouble(args[0])
		f, _ := ParseFloat(args[0])
		return FormatDouble(d) + " " + FormatFloat(f), err
	},
	"case": func(args []string) (string, error) {
		s := args[0]
		return fmt.Sprintf("%s %s %d %d %t", ToUpper(s), ToLower(s), Length(s), HashCode(s), IsBlank(s)), nil
	},
	"order": func(args []string) (string, error) {
		return strings.Join(HashMapOrder(strings.Fields(args[0])), " "), nil
	},
	"charset": func(args []string) (string, error) {
		charset, err := Charset(args[0])
		if err != nil {
			return "", err
		}
		encoded, err := charset.NewEncoder().String(args[1])
		return fmt.Sprintf("%x", encoded), err
	},
}

func withRegex(use func(*Regex, []string) (string, error)) func([]string) (string, error) {
	return func(args []string) (string, error) {
		re, err := CompileRegex(args[0], 0)
		if err != nil {
			return "", err
		}
		return use(re, args[1:])
	}
}

func withDatePattern(use func(*DatePattern, string, *time.Location) (string, error)) func([]string) (string, error) {
	return func(args []string) (string, error) {
		p, err := CompileDatePattern(args[0], map[string]DateStyle{"strict": StrictDates, "lenient": LenientDates, "simple": SimpleDates}[args[1]])
		if err != nil {
			return "", err
		}
		zone, err := Zone(args[3])
		if err != nil {
			return "", err
		}
		return use(p, args[2], zone)
	}
}

// describeMatches says whether all of s matches, and then where each match starts and what its groups hold.
func describeMatches(re *Regex, s string) (string, error) {
	whole, err := re.Matches(s)
	if err != nil {
		return "", err
	}
	description := fmt.Sprint(whole)
	for m, err := range re.All(s) {
		if err != nil {
			return "", err
		}
		description += fmt.Sprintf(" %d:", Length(s[:m[0]]))
		for i := 0; i < len(m); i += 2 {
			if m[i] < 0 {
				description += "-"
			} else {
				description += "<" + s[m[i]:m[i+1]] + ">"
			}
		}
	}
	return description, nil
}

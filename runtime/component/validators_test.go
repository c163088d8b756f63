package component_test

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
	"millrace.dev/millrace/runtime/component"
)

func TestValidatorsAgreeWithNiFi(t *testing.T) {
	vectors, err := os.ReadFile("testdata/validators.jsonl")
	if err != nil || len(vectors) == 0 {
		t.Fatal("no vectors:", err)
	}
	for line := range bytes.Lines(vectors) {
		var v struct {
			Validator, Input string
			Valid            bool
			Value            json.Number
		}
		if err := json.Unmarshal(line, &v); err != nil {
			t.Fatal(err)
		}
		if err := component.StandardValidator(v.Validator)(v.Input); (err == nil) != v.Valid {
			t.Errorf("%s(%q) = %v, want valid: %v", v.Validator, v.Input, err, v.Valid)
		}
		if v.Value == "" {
			continue
		}
		want, err := v.Value.Int64()
		if err != nil {
			fractional, _ := v.Value.Float64()
			want = int64(fractional)
		}
		got, _ := component.ParseSize(v.Input)
		if d, err := component.ParseDuration(v.Input); err == nil {
			got = int64(d)
		}
		if got != want {
			t.Errorf("%q reads as %d, want %d", v.Input, got, want)
		}
	}
}

func TestValidatorsWithoutVectors(t *testing.T) {
	for name, c := range map[string]struct {
		validate  component.Validator
		good, bad []string
	}{
		"period": {component.TimePeriodBetween(time.Second, time.Hour), []string{"1 sec", "60 min"}, []string{"999 ms", "61 min", "soon"}},
		"size":   {component.DataSizeBetween(1, 1024), []string{"1 B", "1 KB"}, []string{"0 B", "1025 B", "1. KB"}},
		"URL":    {component.AbsoluteURL, []string{"https://h/a b?q=100%", "file:/x"}, []string{"localhost:8080", "/path", ""}},
		"hosts":  {component.HostPortList, []string{"a:1, b:2"}, []string{"a:1,,b:2", "a:0", ""}},
		"time":   {component.Instant, []string{"2022-08-09t17:04:05z"}, []string{"Tue, 9 Aug 2022 17:04:05 GMT", "2022-08-09T17:04+02:00"}},
	} {
		for _, text := range c.good {
			if err := c.validate(text); err != nil {
				t.Errorf("%s: %q %v", name, text, err)
			}
		}
		for _, text := range c.bad {
			if c.validate(text) == nil {
				t.Errorf("%s: %q is accepted", name, text)
			}
		}
	}
}

func TestUnitsReadBackAsWritten(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(0, math.MaxInt16).Draw(t, "n") * rapid.SampledFrom([]int64{1, 1 << 10, 1 << 30, 1e6, 60e9}).Draw(t, "unit")
		if got, err := component.ParseSize(component.FormatSize(n)); got != n {
			t.Fatalf("size %d came back as %d, %v", n, got, err)
		}
		if got, err := component.ParseDuration(component.FormatDuration(time.Duration(n))); int64(got) != n {
			t.Fatalf("period %d came back as %d, %v", n, got, err)
		}
	})
}

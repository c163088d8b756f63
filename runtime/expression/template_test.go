package expression

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"millrace.dev/millrace/internal/seeded"
)

func mustCompile(t testing.TB, text string, opts Options) *Template {
	t.Helper()
	template, err := Compile(text, opts)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestLookupOrder(t *testing.T) {
	for _, name := range []string{"a", "b", "c", "d"} {
		t.Setenv(name, "environment")
	}
	template := mustCompile(t, "${a} ${b} ${c} ${d}${line.separator}", Options{Variables: Map{"a": "variable", "b": "variable", "c": "variable"}})
	got, err := template.EvalScope(Scope{Extra: Map{"a": "extra"}, Attributes: Map{"a": "attribute", "b": "attribute"}})
	if want := "extra attribute variable environment\n"; got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestDecorate(t *testing.T) {
	got, err := mustCompile(t, "$1 ${a}${missing} ${t:evaluateELString()}", Options{}).EvalScope(Scope{
		Attributes: Map{"a": "x", "t": "${a}"},
		Decorate:   func(s string) string { return "<" + s + ">" },
	})
	if want := "$1 <x> <x>"; got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestWhatIsKnownAtCompileTime(t *testing.T) {
	for text, want := range map[string]string{
		"":                      `"" true, text false, false`,
		"$${a}":                 `"${a}" true, text false, false`,
		"${a}":                  `"" false, text true, true`,
		"${a:isNull()}":         `"" false, a boolean true, true`,
		"${a:isNull()} ":        `"" false, text false, true`,
		"${literal(1):plus(1)}": `"" false, a number true, true`,
	} {
		template := mustCompile(t, text, Options{})
		constant, isConstant := template.Constant()
		typ, single := template.ResultType()
		if got := fmt.Sprintf("%q %t, %s %t, %t", constant, isConstant, typ, single, Present(text)); got != want || template.Source() != text {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if got, _ := Literal("$${a} ${b}").Eval(nil); got != "$${a} ${b}" {
		t.Errorf("a literal gave %q", got)
	}
}

func TestParameterReferences(t *testing.T) {
	const text = `#{a} ##{no} ${#{b}:append('#{no}${#{"c d"}}')} #{'e f'}`
	want := []Reference{{"a", false}, {"e f", false}, {"b", true}, {"c d", true}}
	if got := ParameterReferences(text, true); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := SubstituteParameters("${#{a}} ###{a} #{gone}#{it's}", false, Map{"a": "#{a}"}.Get); got != "${#{a}} ##{a} #{it's}" {
		t.Errorf("without expressions, got %q", got)
	}
}

func TestFunctionsThatVary(t *testing.T) {
	for text, want := range map[string]string{
		"${UUID():equals(${UUID()})} ${UUID()}":          `false [0-9a-f-]{36}`,
		"${nextInt():minus(${nextInt()})}":               `-1`,
		"${random():ge(0)} ${math('random'):lt(1)}":      `true true`,
		"${now():toNumber():gt(1700000000000)} ${now()}": `true \w{3} \w{3} \d\d [\d:]{8} UTC \d{4}`,
		"${hostname(true):startsWith(${hostname()})}":    `true`,
		"${ip()} ${thread()}":                            `[\da-f.:]+ \w+`,
		"${literal('ab'):repeat(2, 3)}":                  `(ab){2,3}`,
	} {
		if got, err := mustCompile(t, text, Options{}).Eval(nil); !regexp.MustCompile("^" + want + "$").MatchString(got) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestMathIsAsExactAsJava(t *testing.T) {
	got, err := mustCompile(t, "${literal(1000.0):math('log10')} ${literal(1.1):math('pow', 10.0)} ${literal(10.0):math('pow', -5.0)}", Options{}).Eval(nil)
	if want := "3.0 2.5937424601000023 1.0E-5"; got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	attributes := Map{"a": "4", "self": "${self:evaluateELString()}", "day": "2022-08-09"}
	for text, want := range map[string]string{
		"${a:toUppercase()}":         `compile: expression "${a:toUppercase()}": unknown function "toUppercase"`,
		"${a:substrin(1)}":           `did you mean "substring"?`,
		"${uuid()}":                  `did you mean "UUID"?`,
		"${toUpper()}":               "toUpper needs a subject",
		"${a:now()}":                 "now takes no subject",
		"${count}":                   "for the attribute, write ${'count'}",
		"${my attribute}":            "quote a name that holds spaces",
		"${a:equals(b)}":             "put text in quotes",
		"${a:substring()}":           "substring takes 1 to 2 arguments, not 0",
		"${a:length():not()}":        "the subject of not must be a boolean, not a whole number",
		"${a:plus(true)}":            "argument 1 of plus must be a number, not a boolean",
		"${a:matches('*')}":          "* has nothing to repeat",
		"${a:format('yyyy-MM-ddT')}": "write 'T' for the letter itself",
		"${allAttributes('a')}":      "must end in join, count or",
		"${a:math('sqrt')}":          "eval: expression \"${a:math('sqrt')}\": math: sqrt takes a decimal; convert with toDecimal",
		"${day:format('yyyy')}":      "read it with toDate('pattern') first",

		"${a:repeat(100000000)}":                                   "longer than 64 MiB",
		"${a:padLeft(2000000000)}":                                 "longer than 64 MiB",
		"${self:evaluateELString()}":                               "does an attribute refer to itself?",
		"${a:plusDuration('9223372036854775807 years')}":           "out of range",
		strings.Repeat("${", 10_000) + strings.Repeat("}", 10_000): "nest deeper than 64",
		"${a" + strings.Repeat(":trim()", 10_000) + "}":            "more than 1000 functions",
	} {
		_, stage, err := vector{Expr: text, Attrs: attributes}.run()
		if got := fmt.Sprint(stage, ": ", err); !strings.Contains(got, want) {
			t.Errorf("%.40s: got %s, want %s", text, got, want)
		}
	}
}

func TestDecodingUndoesEncoding(t *testing.T) {
	for _, pair := range [][2]string{
		{"urlEncode", "urlDecode"}, {"base64Encode", "base64Decode"}, {"escapeJson", "unescapeJson"},
		{"escapeCsv", "unescapeCsv"}, {"escapeHtml3", "unescapeHtml3"}, {"escapeHtml4", "unescapeHtml4"},
	} {
		template := mustCompile(t, fmt.Sprintf("${a:%s():%s()}", pair[0], pair[1]), Options{})
		seeded.Check(t, func(t *rapid.T) {
			want := rapid.String().Draw(t, "a")
			if got, err := template.Eval(Map{"a": want}); got != want {
				t.Fatalf("%s gave %q, %v", template.Source(), got, err)
			}
		})
	}
}

// The patterns outnumber the cache's entries, so it is refilled while others read it.
func TestConcurrentEvaluation(t *testing.T) {
	template := mustCompile(t, "${a:replaceAll(${pattern}, '<$0>')}", Options{})
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for i := range 2 * cacheEntries {
				n := fmt.Sprint(i)
				if got, err := template.Eval(Map{"a": "x" + n, "pattern": n}); got != "x<"+n+">" {
					t.Errorf("%d gave %q, %v", i, got, err)
				}
			}
		})
	}
	wg.Wait()
	if len(regexes.entries) > cacheEntries {
		t.Errorf("the cache holds %d", len(regexes.entries))
	}
}

var (
	order          Attributes = Map{"a": "x", "amount": "1138", "filename": "orders-2022.csv", "day": "2022-08-09", "json": `{"id":7,"tags":["a"]}`}
	allocationFree            = []string{
		"${a}", "${a:equals('x')}", "${amount:toNumber():gt(5)}", "${amount:equals(1138)}", "${amount:toNumber():equals('1138')}",
		"${filename:substringAfterLast('.'):in('csv', 'tsv'):and(${missing:isEmpty()})}",
	}
)

func TestCommonExpressionsDoNotAllocate(t *testing.T) {
	for _, text := range allocationFree {
		template := mustCompile(t, text, Options{})
		if n := testing.AllocsPerRun(100, func() { _, _ = template.Eval(order) }); n > 0 {
			t.Errorf("%s allocates %v times", text, n)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	for _, text := range append(allocationFree, "in/${a}/${filename:toUpper()}", `${filename:matches('.*\.csv')}`,
		`${filename:replaceAll('\d+', '#')}`, "${day:toDate('yyyy-MM-dd'):format('dd.MM.yy')}", "${json:jsonPath('$.id')}", "${UUID()}") {
		template := mustCompile(b, text, Options{})
		b.Run(text, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = template.Eval(order)
			}
		})
	}
}

func FuzzTemplate(f *testing.F) {
	for i, v := range readVectors(f) {
		if i%8 == 0 {
			f.Add(v.Expr, v.Attrs["v"])
		}
	}
	f.Fuzz(func(t *testing.T, text, attribute string) {
		parameters := map[string]*string{}
		for _, reference := range ParameterReferences(text, true) {
			parameters[reference.Name] = &attribute
		}
		got, _, err := vector{Expr: text, Attrs: Map{"v": attribute, "a": attribute}, Params: parameters}.run()
		if !strings.Contains(text, "{") && (got != text || err != nil) {
			t.Errorf("plain text became %q, %v", got, err)
		}
	})
}

package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"millrace.dev/millrace/runtime/admin"
)

// escape spells out whatever a terminal would obey in place of showing, but for the characters in keep.
func escape(text, keep string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(keep, r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// say prints one line, which stays text whatever its arguments hold.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, escape(fmt.Sprintf(format, args...), ""))
}

// A table is rows of cells, the first of which is usually the heading.
type table [][]any

func (t *table) add(cells ...any) { *t = append(*t, cells) }

func (t table) print(w io.Writer) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range t {
		for _, cell := range row {
			fmt.Fprint(columns, escape(fmt.Sprint(cell), ""), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // it writes to memory
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

func printPairs(w io.Writer, pairs map[string]string) {
	var t table
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		t.add("", key, pairs[key])
	}
	t.print(w)
}

// A format is the flag that chooses between a table and JSON.
type format string

func (f *format) register(cmd *cobra.Command) {
	*f = "table"
	cmd.Flags().VarP(f, "output", "o", "print a table or json")
}

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(text string) error {
	if *f = format(text); text != "table" && text != "json" {
		return fmt.Errorf("%q is neither table nor json", text)
	}
	return nil
}

// print writes value as JSON, or else calls asTable.
func (f *format) print(w io.Writer, value any, asTable func()) {
	if *f != "json" {
		asTable()
		return
	}
	text, _ := json.MarshalIndent(value, "", "  ") // it came as JSON, or could have
	fmt.Fprintln(w, escape(string(text), "\n"))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// confirm asks before something that cannot be undone.
func confirm(cmd *cobra.Command, question string) error {
	fmt.Fprint(cmd.ErrOrStderr(), escape(question, ""), " [y/N] ")
	var answer string
	_, _ = fmt.Fscanln(cmd.InOrStdin(), &answer) // no answer is no
	if answer = strings.ToLower(answer); answer != "y" && answer != "yes" {
		return errNotConfirmed
	}
	return nil
}

var errNotConfirmed = errors.New("nothing was changed; answer y, or give --yes")

func showSize(bytes int64) string {
	value, units := float64(bytes), "KMGTP"
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	for value /= 1024; value >= 1024 && len(units) > 1; units = units[1:] {
		value /= 1024
	}
	return fmt.Sprintf("%.1f %cB", value, units[0])
}

func showVolume(v admin.Volume) string {
	if v.FlowFiles == 0 {
		return "0"
	}
	return fmt.Sprintf("%d (%s)", v.FlowFiles, showSize(v.Bytes))
}

func showDuration(d time.Duration) string {
	if d < time.Second {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func showTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05.000") }

func showCount(n int64) string { return counted(n, "FlowFile") }

func counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

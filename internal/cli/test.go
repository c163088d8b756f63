package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/internal/flowtest"
	"millrace.dev/millrace/runtime/component"
)

func testCommand(registry *component.Registry) *cobra.Command {
	options := flowtest.Options{Registry: registry}
	var only, junit string
	var verbose bool
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run flows' unit tests",
		Long: "Run the tests in files named *.test.yaml. A PATH is such a file, or a folder to search at any depth;\n" +
			"the default is this folder. Sources never run, and neither does a step that may reach outside,\n" +
			"unless the test lists it under real.",
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if options.Only, err = regexp.Compile(only); err != nil {
				return fmt.Errorf("--run: %w", err)
			}
			if len(paths) == 0 {
				paths = []string{"."}
			}
			files, err := flowtest.Find(paths)
			if err != nil {
				return err
			}
			var results []flowtest.Result
			failed := 0
			for _, file := range files {
				for result := range flowtest.Run(cmd.Context(), file, options) {
					printResult(cmd.OutOrStdout(), result, verbose)
					if results = append(results, result); result.Err != nil {
						failed++
					}
				}
			}
			if len(results) == 0 {
				return fmt.Errorf("no test has a name that matches %q", only)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%d passed, %d failed\n", len(results)-failed, failed)
			if junit != "" {
				var report bytes.Buffer
				if err := errors.Join(flowtest.WriteJUnit(&report, results), os.WriteFile(junit, report.Bytes(), 0o666)); err != nil {
					return err
				}
			}
			if failed > 0 {
				return errReported
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&only, "run", "", "run only the tests whose name matches this `REGEX`")
	cmd.Flags().StringVar(&junit, "junit", "", "also write the results to this `FILE`, as JUnit XML")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", time.Minute, "fail a test whose flow is still busy after this long")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show what the flow logs in tests that pass too")
	return cmd
}

func printResult(w io.Writer, result flowtest.Result, verbose bool) {
	verdict, details := "ok  ", ""
	if result.Err != nil {
		verdict, details = "FAIL", result.Err.Error()+"\n"
	}
	if result.Err != nil || verbose {
		details += result.Log
	}
	fmt.Fprintf(w, "%s %s: %s\n", verdict, result.File, result.Name)
	for line := range strings.Lines(details) {
		fmt.Fprint(w, "     ", line)
	}
}

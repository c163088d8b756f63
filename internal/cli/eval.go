package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

func evalCommand(*component.Registry) *cobra.Command {
	var attributes, parameters, state []string
	var lines bool
	var subject string
	cmd := &cobra.Command{
		Use:   "eval EXPR",
		Short: "Evaluate Expression Language or a RecordPath",
		Long: `Evaluate a property value as a processor would: first its #{parameters}, then its ${expressions}.
Put EXPR in quotes that keep the shell away from its dollar signs.

With --record, EXPR is a RecordPath, and each value that it selects is printed as JSON. Objects
in the record are records, except under names that end in Map, which are maps.

With --jsonl, each line of standard input is {"expr", "attrs", "params", "state"} or {"path", "record"},
and each line of output is {"result": TEXT or VALUES}, {"error": "compile"} or {"error": "eval"}.`,
		Example: `  millrace eval '${filename:substringBeforeLast("."):toUpper()}' -a filename=orders.csv
  millrace eval '#{Base URL}/${now():format("yyyy/MM")}' --param 'Base URL=https://example.com'
  millrace eval '/lines[*][./qty > 1]/sku' --record '{"lines": [{"sku": "A", "qty": 2}]}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if lines && len(args) == 0 {
				return evalLines(cmd)
			}
			if lines || len(args) != 1 {
				return errors.New("give either one expression, in quotes, or --jsonl")
			}
			if cmd.Flags().Changed("record") {
				return evalOnePath(cmd.OutOrStdout(), evalQuestion{Path: &args[0], Record: []byte(subject)})
			}
			question := evalQuestion{Expr: &args[0]}
			var errs [3]error
			question.Attrs, errs[0] = assignments("--attribute", attributes)
			question.Params, errs[1] = assignments("--param", parameters)
			question.State, errs[2] = assignments("--state", state)
			if err := errors.Join(errs[:]...); err != nil {
				return err
			}
			return evalOne(cmd.OutOrStdout(), question)
		},
	}
	cmd.Flags().StringArrayVarP(&attributes, "attribute", "a", nil, "a FlowFile attribute, as `NAME=VALUE`; may be repeated")
	cmd.Flags().StringArrayVar(&parameters, "param", nil, "a parameter, as `NAME=VALUE`; may be repeated")
	cmd.Flags().StringArrayVar(&state, "state", nil, "a value for getStateValue, as `NAME=VALUE`; may be repeated")
	cmd.Flags().StringVar(&subject, "record", "", "the record, as a `JSON` object, in which EXPR is a RecordPath")
	cmd.Flags().BoolVar(&lines, "jsonl", false, "answer one JSON question per line of standard input")
	for _, flag := range []string{"attribute", "param", "state", "record"} {
		cmd.MarkFlagsMutuallyExclusive("jsonl", flag)
	}
	return cmd
}

// An evalQuestion is one thing to evaluate: an expression or a RecordPath.
type evalQuestion struct {
	Expr   *string     `json:"expr"`
	Attrs  nonNullText `json:"attrs"`
	Params nonNullText `json:"params"`
	State  nonNullText `json:"state"`

	Path   *string         `json:"path"`
	Record json.RawMessage `json:"record"`
}

// nonNullText is a JSON object of strings in which null counts as absent.
type nonNullText map[string]string

func (m *nonNullText) UnmarshalJSON(data []byte) error {
	var values map[string]*string
	err := json.Unmarshal(data, &values)
	*m = nonNullText{}
	for name, value := range values {
		if value != nil {
			(*m)[name] = *value
		}
	}
	return err
}

// evalFailure is an expression's own failure, which --jsonl reports as an answer.
type evalFailure struct {
	error
	stage string
}

func (q evalQuestion) answer() (any, error) {
	switch {
	case q.Expr != nil:
		return q.evalExpression()
	case q.Path != nil:
		return q.evalPath()
	}
	return nil, errors.New(`it has no "expr" and no "path"`)
}

func (q evalQuestion) evalExpression() (string, error) {
	text := expression.SubstituteParameters(*q.Expr, true, expression.Map(q.Params).Get)
	template, err := expression.Compile(text, expression.Options{Parameters: q.Params})
	if err != nil {
		return "", evalFailure{err, "compile"}
	}
	result, err := template.EvalScope(expression.Scope{Attributes: expression.Map(q.Attrs), State: expression.Map(q.State).Get})
	if err != nil {
		return "", evalFailure{err, "eval"}
	}
	return result, nil
}

func evalOne(out io.Writer, q evalQuestion) error {
	for _, reference := range expression.ParameterReferences(*q.Expr, true) {
		if _, ok := q.Params[reference.Name]; !ok {
			return fmt.Errorf("the parameter %q has no value; give it one with --param", reference.Name)
		}
	}
	result, err := q.evalExpression()
	if err == nil {
		_, err = fmt.Fprintln(out, result)
	}
	return err
}

func evalLines(cmd *cobra.Command) error {
	in := json.NewDecoder(transform.NewReader(cmd.InOrStdin(), unicode.BOMOverride(transform.Nop)))
	out := json.NewEncoder(cmd.OutOrStdout())
	out.SetEscapeHTML(false)
	for n := 1; ; n++ {
		var question evalQuestion
		var result any
		err := in.Decode(&question)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			result, err = question.answer()
		}
		answer := map[string]any{"result": result}
		if failure, ok := errors.AsType[evalFailure](err); ok {
			answer = map[string]any{"error": failure.stage}
			cmd.PrintErrf("question %d: %v\n", n, err)
		} else if err != nil {
			return fmt.Errorf("question %d: %w", n, err)
		}
		if err := out.Encode(answer); err != nil {
			return err
		}
	}
}

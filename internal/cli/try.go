package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/trial"
)

// A tryAnswer is one line of output. It has a Result or an Error.
type tryAnswer struct {
	Result  trial.Outputs `json:"result,omitzero"`
	Pending int           `json:"pending,omitempty"`
	Error   string        `json:"error,omitempty"`
}

type tryFlags struct {
	properties, services, attributes []string
	jsonl, install                   bool
}

func tryCommand(registry *component.Registry) *cobra.Command {
	var flags tryFlags
	cmd := &cobra.Command{
		Use:   "try TYPE [FILE...]",
		Short: "Run one processor on some FlowFiles",
		Long: "Run one processor until it makes no more progress, and print what reached each relationship.\n" +
			"Each FILE, or - for standard input, is one FlowFile. Open bins stay open, and count as pending.\n" +
			"TYPE may also be a Python processor: FILE.py, FILE.py:CLASS or FOLDER:CLASS.",
		Example: `  millrace try SplitText -p 'Line Split Count=1' orders.csv
  millrace try UpdateAttribute -p 'day=${date:substring(0, 10)}' -a date=2027-01-02T10:00
  millrace try processors/Redact.py -p 'Pattern=\d{16}' letter.txt
  millrace try InvokeHTTP -p 'HTTP URL=https://localhost:8443' -p 'SSL Context Service=PEMEncodedSSLContextProvider' \
    -s 'PEMEncodedSSLContextProvider:Certificate Authorities=ca.pem'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			if flags.jsonl != (len(args) == 0) {
				return errors.New("name a processor type, or give --jsonl and nothing else")
			}
			if flags.jsonl {
				return flags.tryLines(cmd, registry, log)
			}
			return flags.tryOnce(cmd, registry, args[0], args[1:], log)
		},
	}
	cmd.Flags().StringArrayVarP(&flags.properties, "property", "p", nil, "set a property, as `NAME=VALUE`; to refer to a service, give its type")
	cmd.Flags().StringArrayVarP(&flags.services, "service", "s", nil, "set a service's property, as `TYPE:NAME=VALUE`")
	cmd.Flags().StringArrayVarP(&flags.attributes, "attribute", "a", nil, "set an attribute of every input, as `NAME=VALUE`")
	installFlag(cmd, &flags.install)
	cmd.Flags().BoolVar(&flags.jsonl, "jsonl", false, `read {"type", "properties", "services", "inputs"} from each line of standard input`)
	return cmd
}

func (f *tryFlags) tryLines(cmd *cobra.Command, registry *component.Registry, log *slog.Logger) error {
	in, out := json.NewDecoder(cmd.InOrStdin()), json.NewEncoder(cmd.OutOrStdout())
	out.SetEscapeHTML(false)
	for line := 1; ; line++ {
		var question struct {
			trial.Subject
			Inputs []trial.File
		}
		if err := in.Decode(&question); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		result, err := f.run(cmd, registry, question.Subject, question.Inputs, log)
		answer := tryAnswer{Result: result.Outputs, Pending: result.Pending}
		if err != nil {
			log.Error("The processor cannot run", "line", line, "error", err)
			answer = tryAnswer{Error: "invalid"}
		}
		if err := out.Encode(answer); err != nil {
			return err
		}
	}
}

func (f *tryFlags) tryOnce(cmd *cobra.Command, registry *component.Registry, typeName string, paths []string, log *slog.Logger) error {
	subject, err := f.subject(registry, typeName)
	if err != nil {
		return err
	}
	inputs, err := f.inputs(cmd.InOrStdin(), paths)
	if err != nil {
		return err
	}
	result, err := f.run(cmd, registry, subject, inputs, log)
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		cmd.PrintErrln("warning:", warning)
	}
	out := json.NewEncoder(cmd.OutOrStdout())
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(tryAnswer{Result: result.Outputs, Pending: result.Pending})
}

func (f *tryFlags) run(cmd *cobra.Command, registry *component.Registry, subject trial.Subject, inputs []trial.File, log *slog.Logger) (trial.Result, error) {
	registry, err := loadSubject(registry, &subject, f.install)
	if err != nil {
		return trial.Result{}, err
	}
	return trial.Run(cmd.Context(), registry, subject, inputs, log)
}

func (f *tryFlags) subject(registry *component.Registry, typeName string) (subject trial.Subject, err error) {
	subject = trial.Subject{Type: typeName, Services: map[string]trial.Subject{}}
	if subject.Properties, err = assignments("--property", f.properties); err != nil {
		return subject, err
	}
	settings, err := assignments("--service", f.services)
	if err != nil {
		return subject, err
	}
	service := func(typeName string) trial.Subject {
		if _, ok := subject.Services[typeName]; !ok {
			subject.Services[typeName] = trial.Subject{Type: typeName, Properties: map[string]string{}}
		}
		return subject.Services[typeName]
	}
	for key, value := range settings {
		typeName, property, ok := strings.Cut(key, ":")
		if !ok {
			return subject, fmt.Errorf("--service %q needs the form TYPE:NAME=VALUE", key)
		}
		service(typeName).Properties[property] = value
	}
	for _, values := range []map[string]string{subject.Properties, settings} {
		for _, value := range values {
			if d, _ := registry.Find(value); d != nil && d.IsService() {
				service(value)
			}
		}
	}
	return subject, nil
}

func (f *tryFlags) inputs(stdin io.Reader, paths []string) (inputs []trial.File, err error) {
	if len(paths) == 0 && len(f.attributes) > 0 {
		attributes, err := assignments("--attribute", f.attributes)
		return []trial.File{{Attributes: attributes}}, err
	}
	for _, path := range paths {
		var content []byte
		if path == "-" {
			path = "stdin"
			content, err = io.ReadAll(stdin)
		} else {
			content, err = os.ReadFile(path)
		}
		if err != nil {
			return nil, err
		}
		attributes, err := assignments("--attribute", append([]string{"filename=" + filepath.Base(path)}, f.attributes...))
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, trial.File{Attributes: attributes, Content: string(content)})
	}
	return inputs, nil
}

// Docgen writes the reference of the built-in components into a folder, in
// place of the Markdown files that it holds.
package main

//go:generate go run . ../../docs/components
//go:generate go tool -modfile=../tools/go.mod crd-ref-docs --source-path=../../api --config=api.yaml --renderer=markdown --templates-dir=templates --output-path=../../docs/api.md --log-level=ERROR

import (
	"log"
	"os"
	"path/filepath"

	"millrace.dev/millrace/internal/reference"
	"millrace.dev/millrace/runtime/builtin"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: docgen FOLDER")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(dir string) error {
	old, err := filepath.Glob(filepath.Join(dir, "*.md"))
	if err != nil {
		return err
	}
	for _, path := range old {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, text := range reference.Markdown(builtin.Registry()) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Package excel has the record reader for Excel workbooks.
package excel

import (
	"context"
	"errors"
	"slices"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/record/access"
	"millrace.dev/millrace/runtime/xlsx"
)

const startingRow = "Use Starting Row"

// Reader reads the rows of a workbook as records.
var Reader = &component.Definition{
	Type: "org.apache.nifi.excel.ExcelReader",
	Summary: "Reads each row of an .xlsx workbook as a record, and passes over empty ones. " +
		"A given schema is matched to the columns by position. A formula has the value that was saved with it.",
	Provides: component.Interfaces[record.ReaderFactory](),
	Properties: slices.Concat(
		access.Reading(startingRow, access.InferChoice, component.Choice{
			Value: startingRow, Description: "Takes names from each sheet's first row, and types from all the rest.",
		}),
		record.FormatProperties(),
		[]component.Property{
			{Name: "Starting Row", Required: true, Default: "1", Expressions: component.FlowFileAttributes, Validate: component.PositiveInteger,
				Description: "The number of the first row that is read, in each sheet."},
			{Name: "Required Sheets", Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
				Description: "The names of the sheets to read, separated by commas. Without it, all are read."},
			{Name: "Input File Type", Required: true, Default: "XLSX", Description: "The workbook's format.",
				Choices: []component.Choice{{Value: "XLSX"}, {Value: "XLS", Unsupported: "save the workbook as .xlsx"}}},
			{Name: "Protection Type", Required: true, Default: "UNPROTECTED", Description: "Whether the workbook is encrypted.",
				Choices: []component.Choice{{Value: "UNPROTECTED"}, {Value: "PASSWORD", Aliases: []string{"Password Protected"}, Unsupported: "save the workbook with no password"}}},
			{Name: "Password", Sensitive: true, DependsOn: component.When("Protection Type", "PASSWORD"), Description: "The password of an encrypted workbook."},
		},
	),
	Ignored: slices.Concat(access.Ignored, []string{"Row Evaluation Strategy"}),
	Check:   access.Check,
	NewService: func(c *component.Config) (any, error) {
		return &readers{
			source: access.NewSource(c), formats: record.NewFormats(c),
			start:  component.PerFlowFile(c, "Starting Row", component.ParseInt),
			sheets: component.PerFlowFile(c, "Required Sheets", func(text string) ([]string, error) { return component.SplitList(text), nil }),
		}, nil
	},
}

type readers struct {
	source  *access.Source
	formats *record.Formats
	start   func(*component.FlowFile) (int, error)
	sheets  func(*component.FlowFile) ([]string, error)
}

func (s *readers) NewReader(ctx context.Context, f *component.FlowFile, options record.ReadOptions) (record.Reader, error) {
	schema, content, err := s.source.Schema(ctx, f)
	start, startErr := s.start(f)
	names, namesErr := s.sheets(f)
	if err := errors.Join(err, startErr, namesErr); err != nil {
		return nil, err
	}
	book, err := xlsx.Open(content.Reader(), content.Size())
	if err != nil {
		return nil, err
	}
	rows := table{book: book, sheets: book.Sheets, start: start, headed: s.source.Strategy == startingRow}
	if len(names) > 0 {
		rows.sheets = make([]xlsx.Sheet, len(names))
	}
	for i, name := range names {
		if rows.sheets[i], err = book.Find(name); err != nil {
			return nil, err
		}
	}
	var kept keeper
	if schema == nil {
		schema, err = infer(rows, s.formats, &kept)
	}
	return &reader{table: rows, schema: schema, options: options, formats: s.formats, kept: kept.rows}, err
}

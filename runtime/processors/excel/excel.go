// Package excel has the processor that turns the sheets of a workbook into CSV.
package excel

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/record"
	"millrace.dev/millrace/runtime/services/csv"
	"millrace.dev/millrace/runtime/xlsx"
)

const class = "org.apache.nifi.processors.poi.ConvertExcelToCSVProcessor"

// ConvertExcelToCSV makes a CSV FlowFile of each sheet of a workbook.
var ConvertExcelToCSV = &component.Definition{
	Type: class,
	Summary: "Makes a CSV FlowFile of each sheet of an .xlsx workbook, without its empty rows. " +
		"The header is a row like any other, whatever Include Header Line says.",
	Properties: append([]component.Property{
		{Name: "Sheets to Extract", Aliases: []string{"extract-sheets"}, Expressions: component.FlowFileAttributes, Validate: component.NonEmpty,
			Description: "The names of the sheets, separated by commas, in any letter case. Without it, all are extracted."},
		{Name: "Number of Rows to Skip", Aliases: []string{"excel-extract-first-row"}, Required: true, Default: "0",
			Expressions: component.FlowFileAttributes, Validate: component.NonNegativeInteger, Description: "How many rows at the top of each sheet are left out."},
		{Name: "Columns To Skip", Aliases: []string{"excel-extract-column-to-skip"}, Expressions: component.FlowFileAttributes,
			Validate: component.ListOf(component.PositiveInteger), Description: "The numbers of the columns to leave out, from 1, separated by commas."},
		component.RequiredFlag("Format Cell Values", "false",
			"Whether numbers and dates are written as Excel shows them, rather than as the numbers that it stores.", "excel-format-values"),
		component.RequiredFlag("Format Booleans", "true", "Whether booleans are TRUE and FALSE, rather than 1 and 0.", "excel-format-booleans"),
	}, csv.OutputProperties()...),
	Relationships: []component.Relationship{
		{Name: "success", Description: "The CSV of each sheet."},
		{Name: "original", Description: "Workbooks that were converted."},
		{Name: "failure", Description: "FlowFiles that are not readable workbooks, or have none of the sheets."},
	},
	Attributes: map[string]string{
		"sheetname":      "The sheet's name.",
		"numrows":        "The number of rows written.",
		"sourcefilename": "The workbook's filename.",
		"filename":       "The workbook's without its extension, then _, the sheet's name and .csv.",
		"mime.type":      "text/csv",
		class + ".error": "On failure, the place and the cause.",
	},
	NewTransformer: func(c *component.Config) (component.Transformer, error) {
		list := func(text string) ([]string, error) { return component.SplitList(text), nil }
		return &converter{
			host: c.Host, output: csv.NewOutput(c), formatValues: c.Bool("Format Cell Values"), formatBooleans: c.Bool("Format Booleans"),
			sheets:      component.PerFlowFile(c, "Sheets to Extract", list),
			skipRows:    component.PerFlowFile(c, "Number of Rows to Skip", component.ParseInt),
			skipColumns: component.PerFlowFile(c, "Columns To Skip", parseColumns),
		}, nil
	},
}

func parseColumns(text string) ([]int, error) {
	var columns []int
	for _, item := range component.SplitList(text) {
		number, err := component.ParseInt(item)
		if err != nil {
			return nil, err
		}
		columns = append(columns, number-1)
	}
	return columns, nil
}

type converter struct {
	host                         *component.Host
	output                       func(*component.FlowFile, *record.Schema, io.Writer) (record.Writer, error)
	formatValues, formatBooleans bool
	sheets                       func(*component.FlowFile) ([]string, error)
	skipRows                     func(*component.FlowFile) (int, error)
	skipColumns                  func(*component.FlowFile) ([]int, error)
}

func (p *converter) Transform(_ context.Context, s component.Session, f *component.FlowFile) error {
	if err := p.convert(s, f); err != nil {
		return &component.Failure{Err: err, Attributes: map[string]string{class + ".error": err.Error()}}
	}
	s.Transfer(f, "original")
	return nil
}

func (p *converter) convert(s component.Session, f *component.FlowFile) error {
	names, namesErr := p.sheets(f)
	rows, rowsErr := p.skipRows(f)
	columns, columnsErr := p.skipColumns(f)
	book, err := xlsx.Open(f.Content.Reader(), f.Content.Size())
	if err := errors.Join(namesErr, rowsErr, columnsErr, err); err != nil {
		return err
	}
	sheets, err := p.choose(book, names)
	filename, _ := f.Attribute("filename")
	for _, sheet := range sheets {
		piece, count := f.Child(), 0
		piece.Content, err = component.Write(s, func(w io.Writer) (err error) {
			count, err = p.write(w, f, region{book, sheet, rows, columns})
			return err
		})
		if err != nil {
			return err
		}
		piece.Set("sheetname", sheet.Name)
		piece.Set("numrows", strconv.Itoa(count))
		piece.Set("sourcefilename", cmp.Or(filename, "UNKNOWN"))
		// Excel allows no slash in a sheet's name, and a made-up one must not become a path.
		piece.Set("filename", strings.TrimSuffix(cmp.Or(filename, f.ID.String()), path.Ext(filename))+"_"+
			strings.NewReplacer("/", "_", `\`, "_").Replace(sheet.Name)+".csv")
		piece.Set("mime.type", "text/csv")
		s.Transfer(piece, "success")
	}
	return err
}

func (p *converter) choose(book *xlsx.Workbook, names []string) (sheets []xlsx.Sheet, missing error) {
	if len(names) == 0 {
		return book.Sheets, nil
	}
	for _, name := range names {
		if sheet, err := book.Find(name); err != nil {
			missing = errors.Join(missing, err)
		} else {
			sheets = append(sheets, sheet)
		}
	}
	if missing != nil && len(sheets) > 0 {
		p.host.Log.Warn("Not every sheet was found", "error", missing)
		return sheets, nil
	}
	return sheets, missing
}

func (p *converter) write(to io.Writer, f *component.FlowFile, r region) (count int, err error) {
	columns, err := r.columns()
	if err != nil {
		return 0, err
	}
	schema := record.StringSchema(make([]string, len(columns))...)
	writer, err := p.output(f, schema, to)
	if err != nil {
		return 0, err
	}
	var row record.Record
	err = r.each(func(cells []xlsx.Cell) error {
		values, filled := row.Reset(schema), false
		for i, column := range columns {
			if column < len(cells) && cells[column].Kind != xlsx.Blank {
				values[i], filled = record.StringValue(p.text(cells[column])), true
			}
		}
		if !filled {
			return nil
		}
		count++
		return writer.Write(&row)
	})
	if err == nil {
		_, err = writer.Finish()
	}
	return count, err
}

func (p *converter) text(cell xlsx.Cell) string {
	if cell.Kind == xlsx.Boolean && p.formatBooleans || cell.Kind != xlsx.Boolean && p.formatValues {
		return cell.Shown()
	}
	return cell.Raw()
}

// A region is a sheet without the rows and columns that are skipped.
type region struct {
	book        *xlsx.Workbook
	sheet       xlsx.Sheet
	skipRows    int
	skipColumns []int
}

func (r region) each(visit func([]xlsx.Cell) error) error {
	rows, err := r.book.Rows(r.sheet)
	for err == nil {
		if err = rows.Next(); err == nil && rows.Number > r.skipRows {
			err = visit(rows.Cells)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// columns returns the positions from the first that has a value in any row to the last.
func (r region) columns() (columns []int, err error) {
	first, end := math.MaxInt, 0
	err = r.each(func(cells []xlsx.Cell) error {
		first = min(first, slices.IndexFunc(cells, func(c xlsx.Cell) bool { return c.Kind != xlsx.Blank }))
		end = max(end, len(cells))
		return nil
	})
	for column := first; column < end; column++ {
		if !slices.Contains(r.skipColumns, column) {
			columns = append(columns, column)
		}
	}
	return columns, err
}

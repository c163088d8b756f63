// Package xlsx streams the rows of an Excel workbook. Only the table of shared
// strings and the number formats are held in memory. Formulas are never
// evaluated: a cell has the value that was saved with it.
package xlsx

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
)

// A workbook is compressed, so a small one can stand for far more than it is.
const (
	// MaxExpansion is how many times its stored size a part of more than
	// [MaxLoaded] may be. Real sheets reach about 20.
	MaxExpansion = 100
	// MaxLoaded bounds the parts that are held in memory, and any one row.
	MaxLoaded = 256 << 20
	// maxIndex bounds the list of sheets and the styles.
	maxIndex = 32 << 20
)

// A Workbook is an open .xlsx file.
type Workbook struct {
	// Sheets are in the order of their tabs.
	Sheets []Sheet

	parts    map[string]*zip.File
	strings  []string
	formats  []*Format
	from1904 bool
}

// A Sheet is one tab.
type Sheet struct{ Name, part string }

// Open reads all of a workbook but its sheets.
func Open(file io.ReaderAt, size int64) (*Workbook, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		var magic [4]byte
		if _, _ = file.ReadAt(magic[:], 0); string(magic[:]) == "\xd0\xcf\x11\xe0" {
			return nil, errors.New("the workbook is an .xls file or has a password; save it as .xlsx, with none")
		}
		return nil, fmt.Errorf("the content is not an .xlsx workbook: %w", err)
	}
	archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	w := &Workbook{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	if err := w.load(); err != nil {
		return nil, fmt.Errorf("the content is not a readable .xlsx workbook: %w", err)
	}
	return w, nil
}

// Find returns the sheet with a name, in any letter case, as in Excel.
func (w *Workbook) Find(name string) (Sheet, error) {
	var names []string
	for _, sheet := range w.Sheets {
		if strings.EqualFold(strings.TrimSpace(sheet.Name), strings.TrimSpace(name)) {
			return sheet, nil
		}
		names = append(names, sheet.Name)
	}
	return Sheet{}, fmt.Errorf("the workbook has no sheet %q; it has %q", name, names)
}

type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func (w *Workbook) load() error {
	links, err := w.links("")
	at := slices.IndexFunc(links, func(l link) bool { return l.Type == "officeDocument" })
	if at < 0 {
		return cmp.Or(err, errors.New("it names no document"))
	}
	var book struct {
		XMLName    xml.Name `xml:"workbook"`
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := w.decode(links[at].Target, &book); err != nil {
		return err
	}
	w.from1904 = book.Properties.From1904
	links, err = w.links(links[at].Target)
	sheets := map[string]string{}
	for _, l := range links {
		switch l.Type {
		case "worksheet":
			sheets[l.ID] = l.Target
		case "sharedStrings":
			err = errors.Join(err, w.loadStrings(l.Target))
		case "styles":
			err = errors.Join(err, w.loadFormats(l.Target))
		}
	}
	for _, sheet := range book.Sheets {
		if part, hasCells := sheets[sheet.ID]; hasCells {
			w.Sheets = append(w.Sheets, Sheet{sheet.Name, part})
			delete(sheets, sheet.ID)
		}
	}
	return err
}

// links returns the parts to which a part refers, with short types and full paths.
func (w *Workbook) links(part string) ([]link, error) {
	folder, name := path.Split(part)
	var list struct {
		Links []link `xml:"Relationship"`
	}
	err := w.decode(folder+"_rels/"+name+".rels", &list)
	for i, l := range list.Links {
		target, absolute := strings.CutPrefix(l.Target, "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		list.Links[i] = link{l.ID, path.Base(l.Type), target}
	}
	return list.Links, err
}

// open opens a part that may expand to limit bytes, or further if it streams.
// The zip package refuses a part that is longer than it claims to be.
func (w *Workbook) open(name string, limit uint64, streams bool) (io.Reader, error) {
	part := w.parts[strings.ToLower(name)]
	switch {
	case part == nil:
		return nil, fmt.Errorf("it has no part %s", name)
	case part.UncompressedSize64 > limit && !streams:
		return nil, fmt.Errorf("its part %s expands to more than %d MB", name, limit>>20)
	case part.UncompressedSize64 > limit && part.UncompressedSize64/MaxExpansion > part.CompressedSize64:
		return nil, fmt.Errorf("its part %s expands to more than %d MB and %d times its size", name, limit>>20, MaxExpansion)
	}
	return part.Open()
}

func (w *Workbook) decode(name string, into any) error {
	part, err := w.open(name, maxIndex, false)
	if err != nil {
		return err
	}
	if err := xml.NewDecoder(part).Decode(into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (w *Workbook) loadFormats(name string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	err := w.decode(name, &styles)
	known := map[int]*Format{}
	for _, custom := range styles.Custom {
		known[custom.ID] = ParseFormat(custom.Code)
	}
	for _, style := range styles.Cells {
		if known[style.ID] == nil {
			known[style.ID] = ParseFormat(builtInFormat(style.ID))
		}
		w.formats = append(w.formats, known[style.ID])
	}
	return err
}

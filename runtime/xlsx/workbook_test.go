package xlsx

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"
)

func TestPartsThatExpandTooFarAreRefusedUnread(t *testing.T) {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", Method: zip.Deflate, UncompressedSize64: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(bytes.NewReader(file.Bytes()), int64(file.Len())); err == nil || !strings.Contains(err.Error(), "expands to more than") {
		t.Errorf("got %v", err)
	}
	sheet := &zip.File{FileHeader: zip.FileHeader{CompressedSize64: 1 << 20, UncompressedSize64: 1 << 30}}
	book := &Workbook{parts: map[string]*zip.File{"sheet": sheet}}
	if _, err := book.Rows(Sheet{"S", "sheet"}); err == nil || !strings.Contains(err.Error(), "100 times its size") {
		t.Errorf("got %v", err)
	}
}

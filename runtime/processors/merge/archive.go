package merge

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"path"
	"strconv"
	"time"

	"github.com/klauspost/compress/flate"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
)

// archiver writes TAR and ZIP archives, one at a time.
type archiver struct {
	log      *slog.Logger
	keepPath bool
	modified *expression.Template
	level    int
	// compressor is large, so every entry reuses it.
	compressor *flate.Writer
}

func newArchiver(c *component.Config) *archiver {
	return &archiver{log: c.Log, keepPath: c.Bool("Keep Path"), modified: c.Expression("Tar Modified Time"), level: c.Int("Compression Level")}
}

// entryName never leads out of the directory in which the archive is unpacked.
func (a *archiver) entryName(f *component.FlowFile) string {
	filename, _ := f.Attribute("filename")
	name := cmp.Or(path.Join("/", filename)[1:], f.ID.String())
	if directory, _ := f.Attribute("path"); a.keepPath {
		return path.Join("/", directory, name)[1:]
	}
	return name
}

func (a *archiver) writeTar(w io.Writer, files []*component.FlowFile) ([]*component.FlowFile, error) {
	archive := tar.NewWriter(w)
	for _, f := range files {
		header := &tar.Header{Name: a.entryName(f), Size: f.Content.Size(), Mode: 0o644, ModTime: time.Now().Truncate(time.Second)}
		permissions, _ := f.Attribute("tar.permissions")
		if mode, err := strconv.ParseUint(permissions, 8, 9); err == nil {
			header.Mode = int64(mode)
		}
		modified, err := a.modified.Eval(f)
		if err != nil {
			return nil, fmt.Errorf(`property "Tar Modified Time": %w`, err)
		}
		// The second is how GetFile and its like write file.lastModifiedTime.
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
			if t, err := time.Parse(layout, modified); err == nil {
				header.ModTime = t.Truncate(time.Second)
			}
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if err := copyContent(archive, f); err != nil {
			return nil, err
		}
	}
	return nil, archive.Close()
}

func (a *archiver) writeZip(w io.Writer, files []*component.FlowFile) (omitted []*component.FlowFile, err error) {
	if a.compressor == nil {
		if a.compressor, err = flate.NewWriter(w, a.level); err != nil {
			return nil, err
		}
	}
	archive := zip.NewWriter(w)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		a.compressor.Reset(w)
		return a.compressor, nil
	})
	taken := make(map[string]bool, len(files))
	for _, f := range files {
		name := a.entryName(f)
		if taken[name] {
			omitted = append(omitted, f)
			continue
		}
		taken[name] = true
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
		if err != nil {
			return nil, err
		}
		if err := copyContent(entry, f); err != nil {
			return nil, err
		}
	}
	if len(omitted) > 0 {
		a.log.Error("FlowFiles go to failure because their names are taken in the ZIP archive; give each a filename of its own",
			"flowFiles", len(omitted), "filename", a.entryName(omitted[0]))
	}
	return omitted, archive.Close()
}

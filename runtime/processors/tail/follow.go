package tail

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/processors/file"
	"millrace.dev/millrace/runtime/processors/listing"
)

// A place is how far a file has been read.
type place struct {
	Offset int64  `json:"offset"`
	Sum    uint32 `json:"sum"`
}

// progress is the state of one tailed path.
type progress struct {
	Live    place   `json:"live"`
	Rotated []place `json:"rotated,omitempty"`
	// Since is the modification time, in Unix nanoseconds, before which rotated files are done with.
	Since int64 `json:"since"`
}

// A source is an open file, which no rename can change.
type source struct {
	*os.File
	info fs.FileInfo
}

// open returns a source with no File if there is nothing at path.
func open(path string) (source, error) {
	f, info, err := file.OpenRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return source{f, info}, err
}

// sample is how much a place's checksum covers at each end.
const sample = 1024

func (f source) placeAt(offset int64) (place, error) {
	n := min(offset, sample)
	data := make([]byte, 2*n)
	_, headErr := f.ReadAt(data[:n], 0)
	_, tailErr := f.ReadAt(data[n:], offset-n)
	return place{offset, crc32.ChecksumIEEE(data)}, cmp.Or(headErr, tailErr)
}

func (f source) holds(p place) bool {
	if f.File == nil || p.Offset == 0 {
		return false
	}
	found, err := f.placeAt(p.Offset)
	return err == nil && found == p
}

// rotated opens the files that path may have become, from since on, oldest first.
func (t *tailer) rotated(path string, since int64) (files []source, err error) {
	dir, name := filepath.Dir(path), filepath.Base(path)
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		matches := strings.HasPrefix(entry.Name(), stem)
		if t.rolling != "" {
			matches, _ = filepath.Match(strings.ReplaceAll(t.rolling, "${filename}", stem), entry.Name()) // The pattern was validated.
		}
		packed := slices.Contains([]string{".gz", ".bz2", ".xz", ".zst", ".zip"}, filepath.Ext(entry.Name()))
		if !matches || packed || entry.Name() == name {
			continue
		}
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.ModTime().UnixNano() < since {
			continue
		}
		f, openErr := open(filepath.Join(dir, entry.Name()))
		if f.File != nil {
			files = append(files, f)
		} else if t.rolling != "" {
			err = cmp.Or(err, openErr)
		}
	}
	// Of app.log.2 and app.log.1 with one time, the higher number is the older.
	slices.Reverse(files)
	slices.SortStableFunc(files, func(a, b source) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	return files, err
}

func closeAll(files []source) {
	for _, f := range files {
		f.Close()
	}
}

// begin returns the progress of a path that has not been tailed before.
func (t *tailer) begin(path, start string) (p progress, err error) {
	if start == fromTime {
		return p, nil
	}
	if t.rolling != "" {
		rotated, err := t.rotated(path, 0)
		defer closeAll(rotated)
		for _, f := range slices.Backward(rotated) {
			if p.Since = max(p.Since, f.info.ModTime().UnixNano()); err == nil && f.info.ModTime().UnixNano() == p.Since {
				var end place
				end, err = f.placeAt(f.info.Size())
				p.Rotated = append(p.Rotated, end)
			}
		}
		if err != nil {
			return p, err
		}
	}
	live, err := open(path)
	if live.File != nil {
		defer live.Close()
		if start == fromNow {
			p.Live, err = live.placeAt(live.info.Size())
		}
	}
	return p, err
}

// follow reads what is new in the rotated files and then in the live one.
func (t *tailer) follow(s component.Session, path string, p *progress) error {
	live, err := open(path)
	if err != nil {
		return err
	}
	defer live.Close()
	continues := live.holds(p.Live) && (t.seen[path] == nil || os.SameFile(t.seen[path], live.info))
	var rotated []source
	// Without a pattern, the directory is searched only for a place that has left the live file.
	if t.rolling != "" || len(p.Rotated) > 0 || !continues && p.Live.Offset > 0 {
		rotated, err = t.rotated(path, p.Since)
		defer closeAll(rotated)
		if err != nil {
			return err
		}
	}
	if live.File != nil {
		t.seen[path] = live.info
	}
	places := slices.Clone(p.Rotated)
	if !continues && p.Live.Offset > 0 {
		if places = append(places, p.Live); !slices.ContainsFunc(rotated, func(f source) bool { return f.holds(p.Live) }) {
			t.log.Warn("a file was replaced or truncated, and what was added to it since the last run cannot be found", "path", path)
		}
		p.Live = place{}
	}

	p.Rotated = nil
	behind, unsettled := false, false
	for _, f := range rotated {
		var at place
		if i := slices.IndexFunc(places, f.holds); i >= 0 {
			at = places[i]
			places = slices.Delete(places, i, i+1)
		} else if t.rolling == "" || continues && live.isCopiedBy(f) || live.File != nil && os.SameFile(live.info, f.info) {
			// It is a stranger, a copy that truncation has yet to follow, or was renamed a moment ago.
			continue
		}
		if !behind {
			if behind, err = t.read(s, path, f, &at, time.Since(f.info.ModTime()) >= t.settle); err != nil {
				return err
			}
		}
		if unsettled = unsettled || at.Offset < f.info.Size(); !unsettled {
			p.Since = f.info.ModTime().UnixNano()
		}
		p.Rotated = append(p.Rotated, at)
	}
	if !behind && live.File != nil {
		behind, err = t.read(s, path, live, &p.Live, false)
	}
	if behind {
		s.Continue()
	}
	return err
}

// isCopiedBy reports whether other starts as f does.
func (f source) isCopiedBy(other source) bool {
	start, err := other.placeAt(min(other.info.Size(), f.info.Size()))
	return err == nil && (start.Offset == 0 || f.holds(start))
}

// read transfers one chunk from at, which it advances, and reports whether more is ready.
// An unfinished line is taken only from a file that is finished.
func (t *tailer) read(s component.Session, path string, f source, at *place, finished bool) (more bool, err error) {
	start, size := at.Offset, f.info.Size()
	end, err := t.cut(f, start, size, finished)
	if err != nil || end <= start {
		return false, err
	}
	out := component.NewFlowFile()
	if out.Content, err = listing.Copy(s, io.NewSectionReader(f, start, end-start)); err != nil {
		return false, err
	}
	if start > 0 && !f.holds(*at) || out.Content.Size() < end-start {
		return false, errors.New("it was truncated while it was being read")
	}
	if *at, err = f.placeAt(end); err != nil {
		return false, err
	}
	name := filepath.Base(f.Name())
	if extension := filepath.Ext(name); !finished || end < size {
		name = fmt.Sprintf("%s.%d-%d%s", strings.TrimSuffix(name, extension), start, end, extension)
	}
	out.Set("filename", name)
	out.Set("mime.type", "text/plain")
	out.Set("tailfile.original.path", path)
	s.Transfer(out, "success")
	return size-start > maxChunk, nil
}

package content

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/packaging"
)

const archiveTime = "2006-01-02T15:04:05-0700"

func fileAttributes(name, folder string, info fs.FileInfo) map[string]string {
	modified := info.ModTime().Local().Format(archiveTime)
	return map[string]string{
		"filename": path.Base(name), "path": folder,
		"file.size": strconv.FormatInt(info.Size(), 10), "file.permissions": info.Mode().Perm().String()[1:],
		"file.lastModifiedTime": modified, "file.creationTime": modified,
	}
}

// folderOf returns the folder of an entry, or "" at the top.
func folderOf(name string) string {
	folder, _ := path.Split(name)
	return folder
}

// A tarEnd follows an archive, because the library takes the end of its input
// for the end of the archive. That is marked by two blocks of zeros, or by one
// from some writers, so a tarEnd gives one more and fails a reader that goes on.
type tarEnd struct{ given int }

func (e *tarEnd) Read(p []byte) (int, error) {
	const block = 512
	if e.given == block {
		return 0, errors.New("it has no end mark, so it is cut short or is not a TAR archive")
	}
	n := min(len(p), block-e.given)
	clear(p[:n])
	e.given += n
	return n, nil
}

func (p *unpacker) walkTar(content component.Content, targets map[string]*extent, visit visitor) error {
	source := content.Reader()
	for archive := tar.NewReader(io.MultiReader(source, &tarEnd{})); ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var body io.Reader = archive
		var data *extent
		if h.Typeflag == tar.TypeLink {
			if data = targets[path.Clean(h.Linkname)]; data != nil {
				body, h.Size = io.NewSectionReader(source, data.offset, data.size), data.size
			}
		} else if !isSparse(h) {
			offset, _ := source.Seek(0, io.SeekCurrent)
			data = &extent{offset, h.Size}
		}
		if _, linked := targets[path.Clean(h.Name)]; linked {
			targets[path.Clean(h.Name)] = data
		}
		switch wanted, err := p.filter.Contains(h.Name); {
		case err != nil:
			return err
		case !wanted || h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeXGlobalHeader:
			continue
		case h.Typeflag == tar.TypeLink && data == nil:
			return fmt.Errorf("%.200q is a hard link to %.200q, which is sparse or does not come before it; make the archive with --hard-dereference", h.Name, h.Linkname)
		}
		if err := visit(func() map[string]string { return tarAttributes(h) }, body); err != nil {
			return err
		}
	}
}

// An extent is where a file's content lies in a TAR archive.
type extent struct{ offset, size int64 }

// linkTargets returns a key for each name that a hard link refers to, so that
// only those files' places need be remembered. It leaves damage to the walk.
func linkTargets(content component.Content) map[string]*extent {
	targets := map[string]*extent{}
	for archive := tar.NewReader(content.Reader()); len(targets) <= maxEntries; {
		h, err := archive.Next()
		if err != nil {
			break
		}
		if h.Typeflag == tar.TypeLink {
			targets[path.Clean(h.Linkname)] = nil
		}
	}
	return targets
}

func isSparse(h *tar.Header) bool {
	return h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.major"]+h.PAXRecords["GNU.sparse.size"] != ""
}

func tarAttributes(h *tar.Header) map[string]string {
	attributes := fileAttributes(h.Name, cmp.Or(folderOf(h.Name), "/"), h.FileInfo())
	attributes["file.owner"], attributes["file.group"] = h.Uname, h.Gname
	for key, t := range map[string]time.Time{"file.lastMetadataChange": h.ChangeTime, "file.lastAccessTime": h.AccessTime} {
		if !t.IsZero() {
			attributes[key] = t.Local().Format(archiveTime)
		}
	}
	return attributes
}

func (p *unpacker) walkZip(content component.Content, visit visitor) error {
	archive, err := zip.NewReader(content.Reader(), content.Size())
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		if err := p.visitZipped(file, visit); err != nil {
			return fmt.Errorf("%.200q: %w", file.Name, err)
		}
	}
	return nil
}

func (p *unpacker) visitZipped(file *zip.File, visit visitor) error {
	name := p.zippedName(file)
	if wanted, err := p.filter.Contains(name); !wanted || file.FileInfo().IsDir() {
		return err
	}
	if file.Flags&1 != 0 {
		return errors.New("it is encrypted")
	}
	body, err := file.Open()
	if err != nil {
		return err
	}
	defer body.Close()
	return visit(func() map[string]string {
		attributes := fileAttributes(name, path.Clean(cmp.Or(folderOf(name), "/")), file.FileInfo())
		attributes["file.encryptionMethod"] = "NONE"
		return attributes
	}, body)
}

// zippedName reads a name that is not in the chosen character set as CP437, the
// format's own. That has a character for every byte, so no two names become one.
func (p *unpacker) zippedName(file *zip.File) string {
	if !file.NonUTF8 {
		return file.Name
	}
	name, err := p.names.NewDecoder().String(file.Name)
	if err != nil || strings.ContainsRune(name, utf8.RuneError) {
		name, _ = charmap.CodePage437.NewDecoder().String(file.Name)
	}
	return name
}

func walkPackages(format packaging.Format) walker {
	return func(content component.Content, visit visitor) error {
		for packages := format.NewReader(content.Reader()); ; {
			attributes, err := packages.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = visit(func() map[string]string { return attributes }, packages)
			}
			if err != nil {
				return err
			}
		}
	}
}

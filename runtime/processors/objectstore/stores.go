package objectstore

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path"
	"strings"
	"sync"

	"millrace.dev/millrace/runtime/services/kerberos"
)

// A Location is a URI, taken apart. As in Hadoop, nothing in it is percent-encoded.
type Location struct{ Scheme, Authority, Path string }

// String returns the URI.
func (l Location) String() string {
	if l.Scheme == "file" {
		return "file:" + l.Path
	}
	return l.Scheme + "://" + l.Authority + l.Path
}

// At returns another path in the same store.
func (l Location) At(path string) Location { return Location{l.Scheme, l.Authority, path} }

// ParseLocation takes a URI or a bare path apart.
func ParseLocation(text string) Location {
	scheme, rest, found := strings.Cut(text, ":/")
	if !found || strings.Contains(scheme, "/") {
		return Location{Path: text}
	}
	var authority string
	if after, ok := strings.CutPrefix(rest, "/"); ok {
		authority, rest, _ = strings.Cut(after, "/")
	}
	return Location{strings.ToLower(scheme), authority, "/" + rest}
}

// opener returns what opens the stores of a scheme, or nil.
func opener(scheme string) func(Site, Location, *slog.Logger) (Store, error) {
	switch scheme {
	case "s3", "s3a", "s3n":
		return openS3
	case "abfs", "abfss", "wasb", "wasbs":
		return openAzure
	case "gs":
		return openGCS
	case "hdfs":
		return openHDFS
	case "file":
		return openLocal
	}
	return nil
}

// CheckScheme refuses a URI whose kind of store is unknown.
func CheckScheme(l Location) error {
	if l.Scheme != "" && opener(l.Scheme) == nil {
		return fmt.Errorf("%w: %s:// is not a store that Millrace reaches; use s3a, abfs, abfss, gs, hdfs or file", fs.ErrInvalid, l.Scheme)
	}
	return nil
}

// maxStores bounds the stores that are kept open when attributes choose them.
const maxStores = 64

// Stores opens the stores of a site, each once. It is safe for concurrent use.
type Stores struct {
	Site Site
	// Base is where paths without a scheme lie.
	Base Location
	Log  *slog.Logger
	// Kerberos, if not nil, logs in to an HDFS cluster that asks for it.
	Kerberos kerberos.User

	mu   sync.Mutex
	open map[Location]Store
}

// Resolve returns the store that a URI or a path names, and its full location.
func (s *Stores) Resolve(text string) (Store, Location, error) {
	at := ParseLocation(text)
	if at.Scheme == "" && !path.IsAbs(at.Path) {
		at.Path = path.Join(s.workingDirectory(), at.Path)
	}
	if at.Scheme == "" || at.Scheme == s.Base.Scheme {
		at.Scheme, at.Authority = s.Base.Scheme, cmp.Or(at.Authority, s.Base.Authority)
	}
	at.Path = path.Clean("/" + at.Path)
	if err := CheckScheme(at); err != nil {
		return nil, at, err
	}
	if at.Authority == "" && at.Scheme != "file" {
		return nil, at, fmt.Errorf("%w: %.200q names no bucket or server", fs.ErrInvalid, text)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if store := s.open[at.At("")]; store != nil {
		return store, at, nil
	}
	store, err := opener(at.Scheme)(s.Site, at, s.Log)
	if err != nil {
		// The site is at fault and not the request, so err's own kind is hidden.
		return nil, at, fmt.Errorf("opening %s: %s", at.At(""), err.Error())
	}
	if hdfs, ok := store.(*cluster); ok {
		hdfs.user = s.Kerberos
	}
	if s.open == nil || len(s.open) == maxStores {
		s.open = map[Location]Store{}
	}
	s.open[at.At("")] = store
	return store, at, nil
}

func (s *Stores) workingDirectory() string {
	switch {
	case path.Clean("/"+s.Base.Path) != "/":
		return s.Base.Path
	case s.Base.Scheme == "hdfs":
		return "/user/" + hadoopUser(s.Site)
	case s.Base.Scheme == "file":
		return localWorkingDirectory()
	}
	return "/"
}

// Close ends the stores' connections.
func (s *Stores) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, store := range s.open {
		if closer, ok := store.(io.Closer); ok {
			errs = append(errs, closer.Close())
		}
	}
	s.open = nil
	return errors.Join(errs...)
}

package component

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// ResourceKind is the set of things that a property's value may name.
type ResourceKind int

// The kinds of resource, to be combined with |.
const (
	File ResourceKind = 1 << iota
	Directory
	URL
	// Text allows the value to be the resource itself.
	Text
	// Many allows several, separated by commas.
	Many
)

// A Resource is one thing that a property names.
type Resource struct {
	// Kind is one of File, Directory, URL and Text.
	Kind ResourceKind
	// Value is the path, the URL or the text.
	Value string
}

// Resources returns what a property names. It looks at the file system, so it
// is not for [Definition.Check].
func (c *Config) Resources(name string) []Resource {
	return Parsed(c, name, c.setting(name).property.Resource.locate)
}

// Read returns the bytes of a file, a URL or a text, up to [MaxInMemory].
func (r Resource) Read(ctx context.Context) ([]byte, error) {
	body, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(http.MaxBytesReader(nil, body, MaxInMemory))
}

func (r Resource) open(ctx context.Context) (io.ReadCloser, error) {
	if r.Kind == Text {
		return io.NopCloser(strings.NewReader(r.Value)), nil
	}
	if r.Kind != URL {
		return os.Open(r.Value)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.Value, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, Retry(err)
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, Retry(fmt.Errorf("GET %s: %s", request.URL.Redacted(), response.Status))
	}
	return response.Body, nil
}

// check validates a value; fully only where the files can be looked at.
func (k ResourceKind) check(text string, onHost bool) error {
	if k&Text == 0 && strings.TrimSpace(text) == "" {
		return errors.New("names nothing; give a location, or leave the property out")
	}
	if !onHost {
		return nil
	}
	_, err := k.locate(text)
	return err
}

func (k ResourceKind) locate(text string) ([]Resource, error) {
	locations := []string{strings.TrimSpace(text)}
	if k&Many != 0 {
		locations = SplitList(text)
	}
	var resources []Resource
	for _, location := range locations {
		resource, err := k.locateOne(location)
		if err != nil && k&Text != 0 {
			return []Resource{{Text, text}}, nil
		}
		if err != nil {
			return nil, err
		}
		resources = append(resources, resource)
	}
	return resources, nil
}

func (k ResourceKind) locateOne(location string) (Resource, error) {
	if u, err := url.Parse(location); err == nil && k&URL != 0 {
		switch u.Scheme {
		case "http", "https":
			return Resource{URL, location}, nil
		case "file":
			location, k = u.Path, k|File
		}
	}
	if k&(File|Directory) == 0 {
		return Resource{}, errors.New("is not an http, https or file URL")
	}
	info, err := os.Stat(location)
	switch {
	case err != nil:
		return Resource{}, fmt.Errorf("cannot be opened: %w; mount it with volumes, or supply it with asFile", err)
	case info.IsDir() && k&Directory != 0:
		return Resource{Directory, location}, nil
	case info.IsDir():
		return Resource{}, errors.New("is a directory; name a file")
	case k&File == 0:
		return Resource{}, errors.New("is a file; name a directory")
	}
	return Resource{File, location}, nil
}

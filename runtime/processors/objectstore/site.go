package objectstore

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
)

// A Site is the settings of Hadoop's configuration files, by name.
type Site map[string]string

// LoadSite reads configuration files. Later ones win, except over a property that is final.
func LoadSite(paths ...string) (Site, error) {
	site, final := Site{}, map[string]bool{}
	for _, path := range paths {
		properties, err := readSite(path)
		if err != nil {
			return nil, fmt.Errorf("%s is not readable as a Hadoop configuration file: %w", path, err)
		}
		for _, p := range properties {
			if name := strings.TrimSpace(cmp.Or(p.Name, p.NameAttribute)); !final[name] {
				site[name], final[name] = strings.TrimSpace(cmp.Or(p.Value, p.ValueAttribute)), strings.TrimSpace(p.Final) == "true"
			}
		}
	}
	return site, nil
}

type siteProperty struct {
	Name           string `xml:"name"`
	Value          string `xml:"value"`
	Final          string `xml:"final"`
	NameAttribute  string `xml:"name,attr"`
	ValueAttribute string `xml:"value,attr"`
}

func readSite(path string) ([]siteProperty, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	var document struct {
		XMLName    xml.Name       `xml:"configuration"`
		Properties []siteProperty `xml:"property"`
		Includes   []struct {
			Target string `xml:"href,attr"`
		} `xml:"include"`
	}
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader = charset.NewReaderLabel
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, errors.New("it holds no <configuration> element")
	} else if err != nil {
		return nil, err
	}
	if len(document.Includes) > 0 {
		return nil, fmt.Errorf("it includes %s; name that file beside it instead", document.Includes[0].Target)
	}
	return document.Properties, nil
}

// maxReferences is how many references Hadoop expands in one value.
const maxReferences = 20

// Get returns the first of the named settings that has a value, with its
// references to ${other.setting}, ${env.NAME} and ${env.NAME:-default} expanded.
func (s Site) Get(names ...string) string {
	var value string
	for _, name := range names {
		value = cmp.Or(value, s[name])
	}
	for range maxReferences {
		before, rest, _ := strings.Cut(value, "${")
		name, after, found := strings.Cut(rest, "}")
		if !found {
			break
		}
		replacement, known := s[name]
		if variable, ok := strings.CutPrefix(name, "env."); ok {
			variable, fallback, _ := strings.Cut(variable, ":-")
			replacement, known = cmp.Or(os.Getenv(variable), fallback), true
		}
		if !known {
			break
		}
		value = before + replacement + after
	}
	return value
}

// siteSize reads a size as Hadoop writes one, such as 64M. "" gives fallback.
func siteSize(text string, fallback int64) (int64, error) {
	if text == "" {
		return fallback, nil
	}
	digits, shift := text, 10*(strings.Index("kmgt", strings.ToLower(text[len(text)-1:]))+1)
	if shift > 0 {
		digits = text[:len(text)-1]
	}
	n, err := strconv.ParseUint(digits, 10, 62-shift)
	if err != nil {
		return 0, fmt.Errorf("%q is not a size such as 64M", text)
	}
	return int64(n) << shift, nil
}

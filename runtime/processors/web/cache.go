package web

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
)

// A cache saves downloads and never requests: it asks the server each time
// whether what it holds has changed, so it cannot be stale.
type cache struct {
	next  http.RoundTripper
	limit int64

	mu      sync.Mutex
	size    int64
	entries map[cacheKey]*cached
}

// A cacheKey covers the URL and the headers, so that a response is given only
// to the credentials that fetched it.
type cacheKey [sha256.Size]byte

type cached struct {
	header http.Header
	body   []byte
}

func (e *cached) size() int64 {
	size := len(e.body)
	for name, values := range e.header {
		size += 64 + len(name) + len(strings.Join(values, ""))
	}
	return int64(size)
}

func keyOf(r *http.Request) cacheKey {
	header := maps.Clone(r.Header)
	delete(header, "Date")
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q", r.URL, r.Host, header))
}

func (c *cache) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet || r.Header["If-None-Match"] != nil || r.Header["If-Modified-Since"] != nil {
		return c.next.RoundTrip(r)
	}
	key := keyOf(r)
	c.mu.Lock()
	known := c.entries[key]
	c.mu.Unlock()
	if known != nil {
		r = r.Clone(r.Context())
		if tag := known.header.Get("ETag"); tag != "" {
			r.Header.Set("If-None-Match", tag)
		} else {
			r.Header.Set("If-Modified-Since", known.header.Get("Last-Modified"))
		}
	}
	response, err := c.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	header := response.Header
	switch {
	case known != nil && response.StatusCode == http.StatusNotModified:
		response.Body.Close()
		response.StatusCode, response.Status, response.Header = http.StatusOK, "200 OK", known.header.Clone()
		header.Del("Content-Length")
		maps.Copy(response.Header, header)
		response.Body = io.NopCloser(bytes.NewReader(known.body))
	case response.StatusCode == http.StatusOK && header.Get("ETag")+header.Get("Last-Modified") != "" &&
		!strings.Contains(header.Get("Cache-Control"), "no-store"):
		entry := &cached{header: header.Clone()}
		entry.header.Del("Set-Cookie")
		response.Body = c.recording(key, entry, response.Body)
	}
	return response, nil
}

// recording keeps a body that is read to its end and fits.
func (c *cache) recording(key cacheKey, entry *cached, body io.ReadCloser) io.ReadCloser {
	read := readerFunc(func(p []byte) (int, error) {
		n, err := body.Read(p)
		if entry == nil || int64(len(entry.body)+n) > c.limit {
			entry = nil
			return n, err
		}
		entry.body = append(entry.body, p[:n]...)
		if err == io.EOF {
			c.put(key, entry)
			entry = nil
		}
		return n, err
	})
	return struct {
		io.Reader
		io.Closer
	}{read, body}
}

// put makes room by evicting at random, which unlike evicting the oldest still
// gives hits to a flow that polls more URLs than fit.
func (c *cache) put(key cacheKey, entry *cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[cacheKey]*cached{}
	}
	if old := c.entries[key]; old != nil {
		c.size -= old.size()
	}
	c.entries[key] = entry
	c.size += entry.size()
	for key, entry := range c.entries {
		if c.size <= c.limit {
			break
		}
		delete(c.entries, key)
		c.size -= entry.size()
	}
}

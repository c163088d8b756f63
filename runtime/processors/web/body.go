package web

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"millrace.dev/millrace/runtime/component"
)

const (
	// smallBody is the size up to which a body is read in one piece.
	smallBody = 32 << 10
	// A gzipped request may grow to freeExpansion bytes, and beyond that to
	// maxExpansion times its size. Repetitive logs reach about 100.
	freeExpansion = 256 << 20
	maxExpansion  = 200
)

// A refusal is the client's fault, and is told to it.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// unreadable explains an error from reading a request.
func unreadable(err error) error {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the form is larger than the Multipart Request Max Size of %d bytes", tooLarge.Limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "the body stopped arriving for %v", stallTimeout)
	}
	return refuse(http.StatusBadRequest, "the body cannot be read: %v", err)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// openBody returns a request's body, which may take as long as it keeps coming.
func openBody(w http.ResponseWriter, r *http.Request, throttle *rate.Limiter, gzipped bool) (io.Reader, error) {
	var received, expanded int64
	var ended error
	controller := http.NewResponseController(w)
	body := readerFunc(func(p []byte) (n int, err error) {
		if ended != nil {
			// A deadline set now would fall on the wait for the next request.
			return 0, ended
		}
		if throttle != nil {
			p = p[:min(len(p), throttle.Burst())]
		}
		if err := controller.SetReadDeadline(time.Now().Add(stallTimeout)); err != nil {
			return 0, err
		}
		n, ended = r.Body.Read(p)
		received += int64(n)
		if throttle != nil {
			if err := throttle.WaitN(r.Context(), n); err != nil {
				return n, err
			}
		}
		return n, ended
	})
	if !gzipped {
		return body, nil
	}
	unzipped, err := gzip.NewReader(body)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body is declared as gzip, and is not: %v", err)
	}
	return readerFunc(func(p []byte) (int, error) {
		n, err := unzipped.Read(p)
		if expanded += int64(n); expanded > max(freeExpansion, received*maxExpansion) {
			return 0, refuse(http.StatusRequestEntityTooLarge,
				"the body expands beyond %d MB and %d times its size; send it uncompressed", freeExpansion>>20, maxExpansion)
		}
		return n, err
	}), nil
}

// readSmall reads a body of a stated, small size, as most are, in one piece. That
// leaves no session open while the client is slow.
func readSmall(r *http.Request) (content component.Content, small bool, err error) {
	if r.ContentLength < 0 || r.ContentLength > smallBody {
		return content, false, nil
	}
	data := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, data); err != nil {
		return content, true, unreadable(err)
	}
	return component.ContentOf(data), true, nil
}

var copyBuffers = sync.Pool{New: func() any { return new([smallBody]byte) }}

// store streams r into new content. An error of r's goes through blame, which
// sets it apart from one of the store's, marked by [component.Retry].
func store(s component.Session, r io.Reader, blame func(error) error) (component.Content, error) {
	buffer := copyBuffers.Get().(*[smallBody]byte)
	defer copyBuffers.Put(buffer)
	w := s.NewWriter()
	for {
		n, readErr := r.Read(buffer[:])
		if _, err := w.Write(buffer[:n]); err != nil {
			return component.Content{}, component.Retry(err)
		}
		if readErr == io.EOF {
			content, err := w.Finish()
			return content, component.Retry(err)
		}
		if readErr != nil {
			return component.Content{}, blame(readErr)
		}
	}
}

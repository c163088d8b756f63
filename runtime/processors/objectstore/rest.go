package objectstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"millrace.dev/millrace/runtime/component"
)

// kindOfStatus returns what an HTTP status says is wrong with a request, or nil
// if the same request may do later. 401 is such a one: credentials get renewed.
func kindOfStatus(status int) error {
	switch status {
	case http.StatusNotFound:
		return fs.ErrNotExist
	case http.StatusForbidden:
		return fs.ErrPermission
	case http.StatusPreconditionFailed:
		return fs.ErrExist
	case http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong,
		http.StatusRequestedRangeNotSatisfiable, http.StatusMovedPermanently:
		return fs.ErrInvalid
	}
	return nil
}

// A kindedError adds a kind to an error without changing its text.
type kindedError struct {
	error
	kind error
}

func (e kindedError) Unwrap() error { return e.error }

func (e kindedError) Is(target error) bool { return target == e.kind }

// send makes a REST request. An answer outside 2xx is an error, whose kind kindOf tells.
func send(client *http.Client, request *http.Request, kindOf func(*http.Response) error) (*http.Response, error) {
	// The query may hold a signature, so errors leave it out.
	what := request.Method + " " + request.URL.Host + request.URL.Path
	response, err := client.Do(request)
	if err != nil {
		// A token file that is missing must not pass for an object that is.
		return nil, fmt.Errorf("%s: %s", what, errors.Unwrap(err).Error())
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	detail, _ := io.ReadAll(io.LimitReader(response.Body, 300)) // The status is enough.
	return nil, kindedError{fmt.Errorf("%s: %s: %s", what, response.Status, detail), kindOf(response)}
}

// newRequest returns a request that streams content, and can be sent again.
func newRequest(ctx context.Context, method, url string, content component.Content) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, http.NoBody)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", fs.ErrInvalid, errors.Unwrap(err))
	}
	if content.Size() > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(content.Reader()), nil }
		request.Body, request.ContentLength = io.NopCloser(content.Reader()), content.Size()
	}
	return request, nil
}

// discard ends a response whose status says it all.
func discard(response *http.Response, err error) error {
	if err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // Only so that the connection is used again.
		response.Body.Close()
	}
	return err
}

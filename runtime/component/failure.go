package component

import "errors"

// A Failure is an error that says how the FlowFile it concerns is to be routed.
type Failure struct {
	Err error
	// Relationship replaces the failure relationship.
	Relationship string
	// Attributes are set on the FlowFile.
	Attributes map[string]string
	// Penalize delays the FlowFile downstream. One that is routed back to the
	// same processor is always delayed.
	Penalize bool
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// A RetryError is a fault of the moment rather than of the data. See [Retry].
type RetryError struct{ Err error }

func (e *RetryError) Error() string { return e.Err.Error() }
func (e *RetryError) Unwrap() error { return e.Err }

// Retry marks err as worth another try. The FlowFile that it concerns stays in
// its queue, penalized, and a [Starter] that returns it is started again later.
// Retry(nil) is nil.
func Retry(err error) error {
	if err == nil {
		return nil
	}
	return &RetryError{err}
}

// IsRetry reports whether err is marked by [Retry].
func IsRetry(err error) bool {
	_, marked := errors.AsType[*RetryError](err)
	return marked
}

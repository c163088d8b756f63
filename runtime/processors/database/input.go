package database

import (
	"errors"

	"millrace.dev/millrace/runtime/component"
	db "millrace.dev/millrace/runtime/services/database"
)

// input takes the FlowFile of a processor that can do without, and reports whether there is work.
func input(host *component.Host, s component.Session) (*component.FlowFile, bool) {
	if files := s.Get(1); len(files) > 0 {
		return files[0], true
	}
	return nil, !host.HasInput
}

// childOf is [component.FlowFile.Child] for a parent that may be nil.
func childOf(f *component.FlowFile) *component.FlowFile {
	if f == nil {
		return component.NewFlowFile()
	}
	return f.Child()
}

// settle ends the trigger of a processor that reads, for which f may be nil. An
// error of the statement sends f to failure, with its text in an attribute.
func settle(s component.Session, f *component.FlowFile, err error, attribute string) error {
	if err == nil || f == nil || unavailable(err) {
		return err
	}
	if statement, ok := errors.AsType[*db.Error](err); ok && statement.Cause == db.Slow {
		err = statement
	}
	s.Fail(f, &component.Failure{Err: err, Penalize: true, Attributes: map[string]string{attribute: err.Error()}})
	return nil
}

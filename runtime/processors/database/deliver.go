package database

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"slices"

	"millrace.dev/millrace/runtime/component"
	db "millrace.dev/millrace/runtime/services/database"
)

var (
	sinkRelationships = []component.Relationship{
		{Name: success, Description: "FlowFiles whose changes are committed."},
		{Name: retry, Description: "FlowFiles that met a deadlock or ran out of time. If this leads nowhere, they stay in their queue."},
		{Name: failure, Description: "FlowFiles that the database refused."},
	}
	rollbackOnFailure = component.Flag("Rollback On Failure", "false", "Keeps a FlowFile that fails at the head of its queue, so that no later one overtakes it.", "rollback-on-failure")
	autoCommit        = component.Flag("Database Session AutoCommit", "false", "Runs the statements outside any transaction.", "database-session-autocommit")
)

func checkSink(c *component.Config) {
	if c.Bool(autoCommit.Name) && c.Bool(rollbackOnFailure.Name) {
		c.Invalid(rollbackOnFailure.Name, "needs a transaction; set %s to false", autoCommit.Name)
	}
}

// A unit is FlowFiles that succeed or fail together.
type unit = []*component.FlowFile

// A sink commits FlowFiles to a database, and routes them by the outcome.
type sink struct {
	service              db.Service
	log                  *slog.Logger
	rollback, autoCommit bool
	// write runs the FlowFiles' statements, in order.
	write func(context.Context, *db.Conn, []*component.FlowFile) error
	// describe returns the attributes that tell of an error.
	describe func(error) map[string]string
}

func newSink(c *component.Config, pool string) sink {
	return sink{service: component.Service[db.Service](c, pool), log: c.Log, rollback: c.Bool(rollbackOnFailure.Name), autoCommit: c.Bool(autoCommit.Name)}
}

// shares reports whether units may share a transaction.
func (k *sink) shares() bool {
	pool, single := k.service.(*db.Pool)
	return single && pool.Atomic && !k.autoCommit
}

// deliver settles every FlowFile of units. It tries them in one transaction, and
// then one by one if some have to be told from the others.
func (k *sink) deliver(ctx context.Context, s component.Session, units []unit) error {
	if len(units) > 1 && k.shares() {
		all := slices.Concat(units...)
		if err := k.commit(ctx, s, all); err == nil {
			return nil
		} else if k.rollback || unavailable(err) {
			requeue(s, all)
			return err
		}
	}
	for i, files := range units {
		err := k.commit(ctx, s, files)
		if err == nil {
			continue
		}
		again, transient := errors.AsType[*component.RetryError](err)
		switch {
		case k.rollback || unavailable(err):
			if requeue(s, slices.Concat(units[i:]...)); i == 0 {
				return err
			}
			// To return the error would undo the settling of those that are done.
			k.log.Error("The FlowFiles stay in their queue", "error", err)
			s.Yield()
			return nil
		case transient && s.Connected(retry):
			err = &component.Failure{Err: again.Err, Relationship: retry, Penalize: true, Attributes: k.describe(err)}
		case !transient:
			err = &component.Failure{Err: err, Attributes: k.describe(err)}
		}
		for _, f := range files {
			s.Fail(f, err)
		}
	}
	return nil
}

// requeue keeps files at the head of their queue, so that changes to a row stay in order.
func requeue(s component.Session, files []*component.FlowFile) {
	for _, f := range files {
		s.Requeue(f)
	}
}

// commit writes files in one transaction and, if that works, sends them to success.
func (k *sink) commit(ctx context.Context, s component.Session, files []*component.FlowFile) error {
	conn, err := db.Connect(ctx, k.service, files[0])
	if err != nil {
		return err
	}
	defer conn.Close()
	if !k.autoCommit {
		if err := conn.Begin(ctx, sql.LevelDefault); err != nil {
			return err
		}
	}
	if err := k.write(ctx, conn, files); err != nil {
		return err
	}
	if err := conn.Commit(ctx); err != nil {
		return err
	}
	for _, f := range files {
		s.Transfer(f, success)
	}
	return nil
}

// unavailable reports whether any other FlowFile would meet the same error.
func unavailable(err error) bool {
	if statement, ok := errors.AsType[*db.Error](err); ok {
		return statement.Cause == db.Unavailable
	}
	return component.IsRetry(err)
}

package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/expression"
	"millrace.dev/millrace/runtime/record"
	db "millrace.dev/millrace/runtime/services/database"
)

var jdbcPool = component.Property{Name: "JDBC Connection Pool", Required: true, Service: component.Interface[db.Service](), Description: "The connection pool of the database."}

// PutSQL runs a statement for each FlowFile.
var PutSQL = &component.Definition{
	Type:    standard + "PutSQL",
	Summary: "Runs a statement for each FlowFile. The attributes sql.args.N.type, .value and .format give its Nth argument.",
	Properties: []component.Property{
		jdbcPool,
		text("SQL Statement", "The statement. The default is the FlowFile's content.", "putsql-sql-statement"),
		component.Flag("Support Fragmented Transactions", "true", "Waits for all the FlowFiles of a fragment.identifier, and commits them together in the order of fragment.index."),
		{Name: "Transaction Timeout", Validate: component.TimePeriod, Description: "How long fragments wait for the rest before they go to failure. The default is for ever."},
		{Name: "Batch Size", Required: true, Default: "100", Validate: component.PositiveInteger, Description: "How many FlowFiles are taken for one transaction."},
		component.Flag("Obtain Generated Keys", "false", "Sets sql.generated.key. Each statement is then sent by itself."),
		rollbackOnFailure, autoCommit,
	},
	Check: func(c *component.Config) {
		if checkSink(c); c.Bool(autoCommit.Name) && c.Bool("Support Fragmented Transactions") {
			c.Invalid("Support Fragmented Transactions", "needs a transaction; set it or %s to false", autoCommit.Name)
		}
	},
	Relationships: sinkRelationships,
	Attributes: map[string]string{
		"sql.generated.key": "The first key that the statement generated.", "error.message": "Why the FlowFile went to retry or failure.",
		"error.code": "The database's number for the error.", "error.sql.state": "The error's SQLSTATE.",
	},
	Serial: true,
	NewProcessor: func(c *component.Config) (component.Processor, error) {
		p := &putSQL{
			sink: newSink(c, jdbcPool.Name), statement: c.Expression("SQL Statement"), fragmented: c.Bool("Support Fragmented Transactions"),
			timeout: c.Duration("Transaction Timeout"), batchSize: c.Int("Batch Size"), keys: c.Bool("Obtain Generated Keys"), waiting: map[string]*transaction{},
		}
		p.write, p.describe = p.run, describeSQLError
		return p, nil
	},
}

func describeSQLError(err error) map[string]string {
	attributes := map[string]string{"error.message": err.Error()}
	if statement, ok := errors.AsType[*db.Error](err); ok {
		attributes["error.code"], attributes["error.sql.state"] = strconv.Itoa(statement.Code), statement.State
	}
	return attributes
}

type putSQL struct {
	sink
	statement        *expression.Template
	fragmented, keys bool
	timeout          time.Duration
	batchSize        int
	waiting          map[string]*transaction
}

// A transaction is the fragments that have come so far.
type transaction struct {
	files   unit
	indexes map[int]bool
	count   int
	since   time.Time
}

func (p *putSQL) Trigger(ctx context.Context, s component.Session) error {
	var units []unit
	files := s.Get(p.batchSize)
	for i, f := range files {
		if ready, err := p.gather(s, f); err != nil && p.rollback {
			requeue(s, append(slices.Concat(units...), files[i:]...))
			return err
		} else if err != nil {
			s.Fail(f, &component.Failure{Err: err, Attributes: describeSQLError(err)})
		} else if ready != nil {
			units = append(units, ready)
		}
	}
	if p.timeout > 0 {
		if next := p.expire(s, time.Now()); !next.IsZero() {
			s.WakeAt(next)
		}
	}
	return p.deliver(ctx, s, units)
}

// gather returns the unit that f completes. If there is none yet, f is held.
func (p *putSQL) gather(s component.Session, f *component.FlowFile) (unit, error) {
	id, identified := f.Get("fragment.identifier")
	total, counted := f.Get("fragment.count")
	if !p.fragmented || !identified || !counted || total == "1" {
		return unit{f}, nil
	}
	t, index := p.waiting[id], fragmentIndex(f)
	count, _ := strconv.Atoi(total)
	switch {
	case count < 1 || index < 0:
		return nil, errors.New("fragment.count and fragment.index have to be whole numbers")
	case t == nil:
		t = &transaction{indexes: map[int]bool{}, count: count, since: time.Now()}
		p.waiting[id] = t
	case t.count != count:
		return nil, fmt.Errorf("fragment.count is %d, and was %d for an earlier fragment", count, t.count)
	}
	if t.files, t.indexes[index] = append(t.files, f), true; len(t.indexes) < count {
		s.Hold(f)
		return nil, nil
	}
	delete(p.waiting, id)
	slices.SortStableFunc(t.files, func(a, b *component.FlowFile) int { return cmp.Compare(fragmentIndex(a), fragmentIndex(b)) })
	return t.files, nil
}

func fragmentIndex(f *component.FlowFile) int {
	text, _ := f.Get("fragment.index")
	if index, err := strconv.Atoi(text); err == nil {
		return index
	}
	return -1
}

// expire fails the transactions that have waited too long by now, and returns when the next will have.
func (p *putSQL) expire(s component.Session, now time.Time) (next time.Time) {
	maps.DeleteFunc(p.waiting, func(_ string, t *transaction) bool {
		if due := t.since.Add(p.timeout); due.After(now) {
			if next.IsZero() || due.Before(next) {
				next = due
			}
			return false
		}
		err := fmt.Errorf("only %d of the transaction's %d fragments came in time", len(t.indexes), t.count)
		for _, f := range t.files {
			s.Fail(f, &component.Failure{Err: err, Attributes: describeSQLError(err)})
		}
		return true
	})
	return next
}

// Flush leaves a transaction that has no time limit in the store, where the rest may still join it.
func (p *putSQL) Flush(_ context.Context, s component.Session) error {
	if p.timeout > 0 {
		p.expire(s, time.Now().Add(p.timeout))
	}
	return nil
}

func (p *putSQL) Reset() { clear(p.waiting) }

// run sends neighbours that have the same statement as a batch.
func (p *putSQL) run(ctx context.Context, conn *db.Conn, files []*component.FlowFile) error {
	var (
		batch    = conn.Repeat(ctx, "", 0)
		current  string
		wanted   int
		previous []record.Value
	)
	defer func() { batch.Close() }()
	for i, f := range files {
		statement, err := statementOf(conn.Dialect, p.statement, f)
		if err != nil {
			return err
		}
		same := i > 0 && statement == current
		if !same {
			if err := batch.Flush(); err != nil {
				return err
			}
			batch.Close()
			batch, current, wanted = conn.Repeat(ctx, statement, len(files)), statement, conn.Arguments(statement)
		}
		arguments, err := argumentsOf(f.Get, wanted)
		switch {
		case err != nil:
		case same && p.fragmented && sameFragment(f, files[i-1]) && slices.EqualFunc(arguments, previous, record.Value.Equal):
			// A crash has replayed the split.
		case p.keys:
			var key string
			if key, err = conn.ExecForKey(ctx, statement, arguments...); key != "" {
				f.Set("sql.generated.key", key)
			}
		default:
			err = batch.Add(arguments)
		}
		if previous = arguments; err != nil {
			return err
		}
	}
	return batch.Flush()
}

func sameFragment(a, b *component.FlowFile) bool {
	ours, _ := a.Get("fragment.identifier")
	theirs, _ := b.Get("fragment.identifier")
	total, _ := a.Get("fragment.count")
	return ours != "" && ours == theirs && total != "" && total != "1" && fragmentIndex(a) == fragmentIndex(b)
}

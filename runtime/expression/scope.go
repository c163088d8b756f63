package expression

import (
	"iter"
	"maps"
	"os"
	"sync"
)

// Attributes are named text values. A FlowFile is one such set.
type Attributes interface {
	Get(name string) (string, bool)
	All() iter.Seq2[string, string]
}

// Map is a plain set of Attributes.
type Map map[string]string

// Get returns one value.
func (m Map) Get(name string) (string, bool) {
	v, ok := m[name]
	return v, ok
}

// All yields every value, in no fixed order.
func (m Map) All() iter.Seq2[string, string] { return maps.All(m) }

// A Scope is what one evaluation can see. Any field may be nil.
// A name is looked up in Extra, Attributes, the Template's variables and the environment, in that order.
type Scope struct {
	Attributes Attributes
	// Extra holds a processor's own names, such as $1, line or field.value.
	Extra Attributes
	// State answers getStateValue.
	State func(key string) (string, bool)
	// Decorate rewrites the value of each expression that is not null, and leaves the text around them alone.
	Decorate func(value string) string
}

// env is the state of one evaluation. It is pooled, so that evaluating allocates nothing of its own.
type env struct {
	Scope
	variables map[string]string
	stack     []value // the arguments of the calls in progress
	current   value   // the value that anyAttribute or one of its kind has reached

	nestedDepth, nestedCalls int // of evaluateELString
}

var envPool = sync.Pool{New: func() any { return new(env) }}

func newEnv(scope Scope, variables map[string]string) *env {
	e := envPool.Get().(*env)
	e.Scope, e.variables = scope, variables
	return e
}

func (e *env) release() {
	*e = env{stack: e.stack[:0]}
	envPool.Put(e)
}

func (e *env) lookup(name string) value {
	if e.Extra != nil {
		if s, ok := e.Extra.Get(name); ok {
			return stringValue(s)
		}
	}
	if e.Attributes != nil {
		if s, ok := e.Attributes.Get(name); ok {
			return stringValue(s)
		}
	}
	if s, ok := e.variables[name]; ok {
		return stringValue(s)
	}
	if s, ok := os.LookupEnv(name); ok {
		return stringValue(s)
	}
	return systemProperty(name)
}

// systemProperty answers for those of the JVM's system properties that mean something without one.
func systemProperty(name string) value {
	switch name {
	case "line.separator":
		return stringValue("\n")
	case "file.separator":
		return stringValue(string(os.PathSeparator))
	case "path.separator":
		return stringValue(string(os.PathListSeparator))
	case "java.io.tmpdir":
		return stringValue(os.TempDir())
	case "user.home":
		if dir, err := os.UserHomeDir(); err == nil {
			return stringValue(dir)
		}
	case "user.dir":
		if dir, err := os.Getwd(); err == nil {
			return stringValue(dir)
		}
	}
	return null
}

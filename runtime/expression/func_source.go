package expression

import (
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
)

// sourceFunctions are those that take no subject.
func sourceFunctions() map[string]*function {
	return map[string]*function{
		"literal":       {params: []Type{String}, result: String, nullArgs: nullPasses, apply: literal},
		"now":           generator(Date, func() value { return dateValue(time.Now()) }),
		"UUID":          generator(String, func() value { return stringValue(uuid.NewString()) }),
		"nextInt":       generator(WholeNumber, func() value { return wholeValue(counter.Add(1) - 1) }),
		"random":        generator(WholeNumber, func() value { return wholeValue(rand.Int64()) }),
		"thread":        generator(String, func() value { return stringValue("millrace") }),
		"ip":            generator(String, func() value { return stringValue(localAddress()) }),
		"hostname":      {params: []Type{untyped}, optional: 1, result: String, varies: true, prepare: hostname},
		"math":          {params: []Type{String}, result: Number, varies: true, nullArgs: nullPasses, apply: mathSource},
		"getUri":        {params: slices.Repeat([]Type{String}, 7), result: String, nullArgs: nullPasses, apply: getURI},
		"getStateValue": {params: []Type{String}, result: String, varies: true, bind: getStateValue},
	}
}

// counter is shared by every expression in the process.
var counter atomic.Int64

func generator(result Type, next func() value) *function {
	return &function{result: result, varies: true, apply: func(value, []value) (value, error) { return next(), nil }}
}

func literal(_ value, args []value) (value, error) { return stringValue(args[0].textOrNull()), nil }

func getStateValue(_ operand, args []operand) (evaluator, error) {
	return func(e *env) (value, error) {
		key, err := args[0].eval(e)
		if err != nil || key.isNull() || e.State == nil {
			return null, err
		}
		if s, ok := e.State(key.s); ok {
			return stringValue(s), nil
		}
		return null, nil
	}, nil
}

func hostname(args []operand) (applier, error) {
	if len(args) == 1 && (args[0].typ != Boolean || !args[0].isConstant) {
		return nil, errors.New("the argument must be true or false, without quotes")
	}
	return func(_ value, args []value) (value, error) {
		name, err := localName()
		if len(args) == 1 && args[0].isTrue() {
			name = qualifiedName(name, readHosts())
		}
		return stringValue(name), err
	}, nil
}

var localName = sync.OnceValues(os.Hostname)

// readHosts returns /etc/hosts, where the kubelet writes a pod's full name. It spares a DNS query.
var readHosts = sync.OnceValue(func() string {
	hosts, _ := os.ReadFile("/etc/hosts") // without it, the short name stands
	return string(hosts)
})

func qualifiedName(name, hosts string) string {
	for word := range strings.FieldsSeq(hosts) {
		if strings.HasPrefix(word, name+".") {
			return word
		}
	}
	return name
}

// localAddress returns the machine's first routable address, IPv4 for choice. In a pod, that is the pod's.
var localAddress = sync.OnceValue(func() string {
	best := "127.0.0.1"
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.IsGlobalUnicast() {
			if best = network.IP.String(); network.IP.To4() != nil {
				break
			}
		}
	}
	return best
})

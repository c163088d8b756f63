// Package kpi gives meaning to a flow's spec.kpis.
//
// Compiling turns each into terms: series of package metrics, for the ids that its
// subject covers. A [Tracker] evaluates those against the workers' statuses, and
// [KPI.Expression] says the same in PromQL.
package kpi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"millrace.dev/millrace/api/v1alpha1"
	"millrace.dev/millrace/runtime/component"
	"millrace.dev/millrace/runtime/flow"
	"millrace.dev/millrace/runtime/metrics"
)

// A total is taken over defaultWindow, as NiFi's statistics are, unless the KPI gives another.
const defaultWindow, minWindow, maxWindow = 5 * time.Minute, 10 * time.Second, 7 * 24 * time.Hour

// A KPI is ready to be evaluated.
type KPI struct {
	Name, Severity string
	// Breach says what it means for the KPI to fire.
	Breach string
	For    time.Duration

	unit  unit
	terms []term
	// greatest takes the largest of the terms' values, in place of their sum.
	greatest bool
	// window is zero unless the terms are counters.
	window time.Duration
	// A bound that is not given is infinite.
	above, below float64
}

// A term is a series for some ids. That of a series of the flow has the one id "".
type term struct {
	series *metrics.Series
	ids    []string
}

// Compile returns the KPIs that are valid for plan, by name, and what is wrong with the rest.
func Compile(specs map[string]v1alpha1.KPI, plan *flow.Plan) (kpis []*KPI, problems component.Problems) {
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		if k, err := compile(name, specs[name], plan); err != nil {
			problems = append(problems, component.Problem{
				Severity: component.Error, Code: component.Invalid, Component: "kpis." + name, Message: err.Error(),
			})
		} else {
			kpis = append(kpis, k)
		}
	}
	return kpis, problems
}

func compile(name string, spec v1alpha1.KPI, plan *flow.Plan) (*KPI, error) {
	s, err := subjectOf(spec, plan)
	if err != nil {
		return nil, err
	}
	k := &KPI{Name: name, Severity: cmp.Or(spec.Severity, "warning")}
	if err := k.measure(spec.Metric, s); err != nil {
		return nil, err
	}
	if err := cmp.Or(k.bound(spec), k.time(spec)); err != nil {
		return nil, err
	}

	var bounds []string
	if spec.Above != nil {
		bounds = append(bounds, "above "+spec.Above.String())
	}
	if spec.Below != nil {
		bounds = append(bounds, "below "+spec.Below.String())
	}
	k.Breach = fmt.Sprintf("%s of %s is %s", spec.Metric, s.name, strings.Join(bounds, " or "))
	if k.window > 0 {
		k.Breach += " in " + component.FormatDuration(k.window)
	}
	return k, nil
}

func (k *KPI) measure(metric string, s subject) error {
	one := func(series *metrics.Series, ids []string) []term { return []term{{series, ids}} }
	passing := func(points []point) (terms []term) {
		for _, p := range points {
			if terms = append(terms, term{p.traffic.FlowFiles, p.ids}); k.unit == size {
				terms[len(terms)-1].series = p.traffic.Bytes
			}
		}
		return terms
	}
	if strings.Contains(strings.ToLower(metric), "bytes") {
		k.unit = size
	}
	switch metric {
	case "queuedFlowFiles":
		k.terms = one(metrics.QueuedFlowFiles, s.queues)
	case "queuedBytes":
		k.terms = one(metrics.QueuedBytes, s.queues)
	case "oldestAge":
		k.terms, k.unit, k.greatest = one(metrics.Oldest, s.queues), seconds, true
	case "queueFill":
		k.terms, k.unit, k.greatest = one(metrics.Fill, s.queues), share, true
	case "diskUsed":
		k.terms, k.unit, k.greatest = one(metrics.DiskUsed, s.disks), share, true
	case "flowFilesIn", "bytesIn":
		k.terms = passing(s.in)
	case "flowFilesOut", "bytesOut":
		k.terms = passing(s.out)
	case "errors":
		k.terms = one(metrics.Errors, s.components)
	case "processingTime":
		k.terms, k.unit = one(metrics.Processing, s.components), seconds
	default:
		return fmt.Errorf("there is no metric %q", metric)
	}
	if k.terms = slices.DeleteFunc(k.terms, func(t term) bool { return len(t.ids) == 0 }); len(k.terms) == 0 {
		return fmt.Errorf("%s has no %s; choose another metric, or name something else", s.name, metric)
	}
	return nil
}

func (k *KPI) bound(spec v1alpha1.KPI) error {
	parse := func(field string, value *intstr.IntOrString, otherwise float64) (float64, error) {
		if value == nil {
			return otherwise, nil
		}
		n, err := k.unit.parse(strings.TrimSpace(value.String()))
		if err != nil || n < 0 || math.IsInf(n, 0) || math.IsNaN(n) {
			return 0, fmt.Errorf("%s is %q, but %s needs %s", field, value.String(), spec.Metric, k.unit.example())
		}
		return n, nil
	}
	var aboveErr, belowErr error
	k.above, aboveErr = parse("above", spec.Above, math.Inf(1))
	k.below, belowErr = parse("below", spec.Below, math.Inf(-1))
	switch err := cmp.Or(aboveErr, belowErr); {
	case err != nil:
		return err
	case k.below > k.above:
		return errors.New("below is greater than above, so it would always fire; swap them")
	case k.below == 0:
		return errors.New("nothing is below 0, so it would never fire; to be told of none, use below: 1")
	}
	return nil
}

func (k *KPI) time(spec v1alpha1.KPI) (err error) {
	if k.For, err = component.ParseDuration(cmp.Or(spec.For, "0 sec")); err != nil {
		return fmt.Errorf("for is %q, but needs %s", spec.For, seconds.example())
	}
	switch {
	case !k.terms[0].series.Counter && spec.Window != "":
		return fmt.Errorf("%s is of one moment, and has no window; use for", spec.Metric)
	case !k.terms[0].series.Counter:
	case spec.Window == "":
		k.window = defaultWindow
	default:
		if k.window, err = component.ParseDuration(spec.Window); err != nil || k.window < minWindow || k.window > maxWindow {
			return fmt.Errorf(`window is %q, but needs a time from "10 sec" to "7 days"`, spec.Window)
		}
	}
	return nil
}

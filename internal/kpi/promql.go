package kpi

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Expression returns PromQL that has a result while the KPI of this flow is out of bounds.
func (k *KPI) Expression(namespace, flow string) string {
	var terms []string
	for _, t := range k.terms {
		selector := fmt.Sprintf("%s{namespace=%q,flow=%q%s}", t.series.Name, namespace, flow, matcher(t.ids))
		switch {
		case k.window > 0:
			// Workers that are down do no work, and have no series.
			terms = append(terms, fmt.Sprintf("(sum(increase(%s[%s])) or vector(0))", selector, Duration(k.window)))
		case k.greatest:
			terms = append(terms, "max("+selector+")")
		default:
			terms = append(terms, "sum("+selector+")")
		}
	}
	value := strings.Join(terms, " + ")
	var tests []string
	if !math.IsInf(k.above, 0) {
		tests = append(tests, value+" > "+strconv.FormatFloat(k.above, 'f', -1, 64))
	}
	if !math.IsInf(k.below, 0) {
		tests = append(tests, value+" < "+strconv.FormatFloat(k.below, 'f', -1, 64))
	}
	return strings.Join(tests, " or ")
}

func matcher(ids []string) string {
	if ids[0] == "" {
		return ""
	}
	patterns := make([]string, len(ids))
	for i, id := range ids {
		patterns[i] = regexp.QuoteMeta(id)
	}
	return ",id=~" + strconv.Quote(strings.Join(patterns, "|"))
}

// Duration writes d as Prometheus reads it.
func Duration(d time.Duration) string { return fmt.Sprintf("%.0fs", d.Seconds()) }

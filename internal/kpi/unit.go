package kpi

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"millrace.dev/millrace/runtime/component"
)

// A unit says how a metric's values are written.
type unit int

const (
	count unit = iota
	size
	seconds
	share
)

func (u unit) example() string {
	return [...]string{"a number", `a size, such as "1 GB"`, `a time, such as "5 min"`, `a share, such as "80%"`}[u]
}

func (u unit) parse(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case u == size && err != nil:
		bytes, err := component.ParseSize(text)
		return float64(bytes), err
	case u == seconds:
		d, err := component.ParseDuration(text)
		return d.Seconds(), err
	case u == share && err == nil:
		return 0, errors.New("it could be a ratio or a percentage")
	case u == share:
		n, err = strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
		return n / 100, err
	}
	return n, err
}

// Format writes one of the KPI's values.
func (k *KPI) Format(value float64) string {
	switch k.unit {
	case size:
		return fmt.Sprintf("%.0f bytes", value)
	case seconds:
		return fmt.Sprintf("%.1f sec", value)
	case share:
		return fmt.Sprintf("%.0f%%", 100*value)
	}
	return fmt.Sprintf("%.0f", value)
}

package nifi

import (
	"slices"
	"strconv"
	"strings"
)

// QuartzCron returns, in Quartz's dialect, a CRON expression that was written
// for this processor.
//
// NiFi 1.x uses Quartz, where day 1 of the week is Sunday. NiFi 2 uses Spring,
// where it is Monday, and Sunday is both 0 and 7. Text that is not understood
// comes back as it is, for the caller's parser to refuse.
func (p *Processor) QuartzCron(text string) string {
	major, _, _ := strings.Cut(p.Bundle.Version, ".")
	n, _ := strconv.Atoi(major)
	fields := strings.Fields(strings.ToUpper(text))
	// Python processors carry versions of their own, and exist only in NiFi 2.
	spring := n >= 2 || strings.HasPrefix(p.Type, "python.") || !strings.Contains(p.Type, ".")
	if !spring || len(fields) != 6 || fields[5] == "*" || fields[5] == "?" {
		return text
	}
	var days []string
	for item := range strings.SplitSeq(fields[5], ",") {
		converted, ok := quartzDays(item)
		if !ok {
			return text
		}
		days = append(days, converted...)
	}
	slices.Sort(days)
	fields[5] = strings.Join(slices.Compact(days), ",")
	return strings.Join(fields, " ")
}

// quartzDays converts one item of Spring's day-of-week list.
func quartzDays(item string) (days []string, ok bool) {
	quartz := func(day int) string { return strconv.Itoa(day%7 + 1) }
	if i := strings.IndexAny(item, "L#"); i > 0 {
		day, ok := springDay(item[:i])
		return []string{quartz(day) + item[i:]}, ok
	}

	span, stride, strided := strings.Cut(item, "/")
	from, to, ranged := strings.Cut(span, "-")
	switch {
	case span == "*":
		from, to = "1", "7"
	case !ranged && strided:
		to = "7"
	case !ranged:
		to = from
	}
	step := 1
	if strided {
		step, _ = strconv.Atoi(stride)
	}
	first, firstOK := springDay(from)
	last, lastOK := springDay(to)
	if ranged && first == 7 {
		first = 0
	}
	if !firstOK || !lastOK || step < 1 || first > last {
		return nil, false
	}
	for day := first; day <= last; day += min(step, 8) {
		days = append(days, quartz(day))
	}
	return days, true
}

func springDay(text string) (int, bool) {
	if i := slices.Index([]string{"MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"}, text); i >= 0 {
		return i + 1, true
	}
	day, err := strconv.Atoi(text)
	return day, err == nil && day >= 0 && day <= 7
}

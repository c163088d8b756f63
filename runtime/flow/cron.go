package flow

import (
	"fmt"
	"strings"
	"time"

	"github.com/reugn/go-quartz/quartz"
)

// A Cron returns the first firing after a time, or false if there is none.
type Cron func(after time.Time) (time.Time, bool)

// ParseCron reads a Quartz expression of six or seven fields.
func ParseCron(text string, zone *time.Location) (Cron, error) {
	trigger, err := quartz.NewCronTriggerWithLoc(strings.Join(strings.Fields(text), " "), zone)
	if err != nil {
		return nil, fmt.Errorf(`%q is not a CRON schedule such as "0 30 2 * * ?": %w`, text, err)
	}
	return func(after time.Time) (time.Time, bool) {
		next, err := trigger.NextFireTime(after.UnixNano())
		return time.Unix(0, next), err == nil
	}, nil
}

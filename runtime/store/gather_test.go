package store_test

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"millrace.dev/millrace/runtime/store/crashfs"
)

func TestSendersOnASlowDiskWaitForAboutOneSync(t *testing.T) {
	const syncTime, rounds = 5 * time.Millisecond, 50
	for name, c := range map[string]struct {
		senders int
		// away is how long a sender takes to send again, and most the mean wait allowed.
		away, most time.Duration
	}{
		"alone":                {1, time.Millisecond, syncTime},
		"quick to send again":  {16, time.Millisecond, syncTime * 11 / 10},
		"too slow to wait for": {16, 3 * syncTime, 2 * syncTime},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fs := crashfs.New()
				fs.SyncTime = syncTime
				s := open(t, fs)
				defer s.Close()
				var senders sync.WaitGroup
				for i := range c.senders {
					senders.Go(func() {
						time.Sleep(time.Duration(i) * 300 * time.Microsecond)
						began := time.Now()
						for range rounds {
							if admit(s, "") != nil || s.SyncIntake(t.Context()) != nil {
								t.Error(s.Err())
							}
							time.Sleep(c.away)
						}
						if mean := time.Since(began)/rounds - c.away; mean > c.most {
							t.Errorf("sender %d waited %v each time", i, mean)
						}
					})
				}
				senders.Wait()
			})
		})
	}
}

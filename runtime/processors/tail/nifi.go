package tail

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"

	"millrace.dev/millrace/runtime/component"
)

// inherit turns the state that `millrace state import` brings from NiFi into progress.
// NiFi keeps, under file.N, each file's name, a position, and the CRC-32 up to there.
func (t *tailer) inherit(state component.State) error {
	theirs := maps.Collect(state.All())
	for key, path := range theirs {
		if !strings.HasPrefix(key, "file.") {
			continue
		}
		state.Delete(key)
		prefix, isName := strings.CutSuffix(key, "filename")
		if !isName {
			continue
		}
		position, positionErr := strconv.ParseInt(theirs[prefix+"position"], 10, 64)
		millis, timeErr := strconv.ParseInt(theirs[prefix+"timestamp"], 10, 64)
		if positionErr != nil || timeErr != nil || position < 0 {
			return fmt.Errorf("the imported state of %s has no valid position and timestamp; import it again, or clear it", path)
		}
		p, err := t.find(path, position, theirs[prefix+"checksum"], time.UnixMilli(millis))
		if err != nil {
			return component.Retry(fmt.Errorf("tailing %s: %w", path, err))
		}
		text, _ := json.Marshal(p) // It holds only numbers.
		state.Set(filePrefix+path, string(text))
	}
	return nil
}

// find looks for the file that NiFi was reading, which may have been rotated since.
// If there is none, everything from that time on is read.
func (t *tailer) find(path string, position int64, checksum string, since time.Time) (progress, error) {
	p := progress{Since: since.UnixNano()}
	files, err := t.rotated(path, p.Since)
	if err == nil {
		var live source
		if live, err = open(path); live.File != nil {
			files = append([]source{live}, files...)
		}
	}
	defer closeAll(files)
	for _, f := range files {
		sum := crc32.NewIEEE()
		if n, _ := io.Copy(sum, io.NewSectionReader(f, 0, position)); n == position && fmt.Sprint(sum.Sum32()) == checksum {
			p.Live, err = f.placeAt(position)
			break
		}
	}
	return p, err
}

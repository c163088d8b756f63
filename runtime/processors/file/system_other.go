//go:build !linux

package file

import (
	"io/fs"
	"os"
	"time"
)

func created(_ *os.File, info fs.FileInfo) time.Time { return info.ModTime() }

func (d *directory) renameExclusive(from, to string) error { return d.linkExclusive(from, to) }

// These are hints that only Linux takes.

func startWriteBack(*os.File) {}

func preallocate(*os.File, int64) {}

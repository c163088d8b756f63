package java

import (
	"cmp"
	"slices"
	"unicode/utf16"
)

// HashCode is String.hashCode.
func HashCode(s string) int32 {
	var h int32
	for _, c := range s {
		if utf16.RuneLen(c) == 2 {
			high, low := utf16.EncodeRune(c)
			h, c = 31*h+high, low
		}
		h = 31*h + c
	}
	return h
}

// HashMapOrder returns distinct keys in the order in which a new HashMap or HashSet iterates over them
// after they were put in one by one. It does not change keys.
func HashMapOrder(keys []string) []string { return SizedHashMapOrder(keys, 16) }

// SizedHashMapOrder is [HashMapOrder] for a map that was made with an initial capacity.
func SizedHashMapOrder(keys []string, capacity int) []string {
	buckets := 1
	for buckets < capacity || len(keys) > buckets*3/4 {
		buckets *= 2
	}
	type entry struct {
		key    string
		bucket int
	}
	entries := make([]entry, len(keys))
	for i, key := range keys {
		h := uint32(HashCode(key))
		entries[i] = entry{key, int(h^h>>16) & (buckets - 1)}
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.bucket, b.bucket) })
	ordered := make([]string, len(keys))
	for i, e := range entries {
		ordered[i] = e.key
	}
	return ordered
}

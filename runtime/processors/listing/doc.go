// Package listing is what the processors of files, object stores and SFTP
// servers share: above all, finding out what is new.
//
// A processor supplies a scan, which visits every entry that is there now. An
// entry is new unless one with the same key, time, size and version has been
// listed and has been there ever since. So, under every strategy that tracks, a
// file is listed once whether its time is old, new or the same as another's.
//
// In memory that takes 16 bytes for each entry. The stored state is bounded: it
// names the newest entries one by one, and sums up the rest. It commits with
// each batch of FlowFiles, so a restart or a new primary goes on where the last
// one stopped.
package listing

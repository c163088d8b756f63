package container

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// A codec's functions return their result in the memory of buffer, which is empty.
type codec struct {
	compress, expand func(buffer, block []byte) ([]byte, error)
}

var errTooLarge = fmt.Errorf("it expands to more than %d MB", MaxBlock>>20)

func codecNamed(name string) (codec, error) {
	switch name {
	case "deflate":
		return codec{deflate, inflate}, nil
	case "snappy":
		return codec{compressSnappy, expandSnappy}, nil
	case "zstandard":
		return codec{
			func(buffer, block []byte) ([]byte, error) { return zstdEncoder().EncodeAll(block, buffer), nil },
			func(buffer, block []byte) ([]byte, error) { return zstdDecoder().DecodeAll(block, buffer) },
		}, nil
	case "bzip2":
		return streamed(
			func(w io.Writer) (io.WriteCloser, error) { return bzip2writer.NewWriter(w, nil) },
			func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
		), nil
	case "xz":
		// The default dictionary is 8 MB, a hundred times a block.
		return streamed(
			func(w io.Writer) (io.WriteCloser, error) { return xz.WriterConfig{DictCap: 128 << 10}.NewWriter(w) },
			func(r io.Reader) (io.Reader, error) { return xz.ReaderConfig{DictCap: 128 << 10}.NewReader(r) },
		), nil
	}
	return codec{}, fmt.Errorf("its codec is %.40q; Avro's are deflate, snappy, zstandard, bzip2 and xz", name)
}

// Only invalid options make these constructors fail.
var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithWindowSize(128<<10))
		return encoder
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(MaxBlock))
		return decoder
	})
	deflaters = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.DefaultCompression)
		return w
	}}
	inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}
)

func streamed(writer func(io.Writer) (io.WriteCloser, error), reader func(io.Reader) (io.Reader, error)) codec {
	return codec{
		compress: func(buffer, block []byte) ([]byte, error) {
			out := bytes.NewBuffer(buffer)
			w, err := writer(out)
			if err != nil {
				return nil, err
			}
			_, err = w.Write(block)
			err = errors.Join(err, w.Close())
			return out.Bytes(), err
		},
		expand: func(buffer, block []byte) ([]byte, error) {
			r, err := reader(bytes.NewReader(block))
			if err != nil {
				return nil, err
			}
			out := bytes.NewBuffer(buffer)
			if _, err = out.ReadFrom(io.LimitReader(r, MaxBlock+1)); out.Len() > MaxBlock {
				return nil, errTooLarge
			}
			return out.Bytes(), err
		},
	}
}

func deflate(buffer, block []byte) ([]byte, error) {
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	return streamed(func(out io.Writer) (io.WriteCloser, error) { w.Reset(out); return w, nil }, nil).compress(buffer, block)
}

func inflate(buffer, block []byte) ([]byte, error) {
	r := inflaters.Get().(io.Reader)
	defer inflaters.Put(r)
	return streamed(nil, func(in io.Reader) (io.Reader, error) { return r, r.(flate.Resetter).Reset(in, nil) }).expand(buffer, block)
}

// compressSnappy follows the block with the checksum of what it holds.
func compressSnappy(buffer, block []byte) ([]byte, error) {
	return binary.BigEndian.AppendUint32(s2.EncodeSnappy(buffer, block), crc32.ChecksumIEEE(block)), nil
}

func expandSnappy(buffer, block []byte) ([]byte, error) {
	end := max(len(block)-crc32.Size, 0)
	if size, err := s2.DecodedLen(block[:end]); err == nil && size > MaxBlock {
		return nil, errTooLarge
	}
	plain, err := s2.Decode(buffer, block[:end])
	if err == nil && crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(block[end:]) {
		err = errors.New("its checksum is wrong")
	}
	return plain, err
}

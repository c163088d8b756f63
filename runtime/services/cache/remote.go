package cache

import (
	"bytes"
	"context"
	"encoding/gob"

	"millrace.dev/millrace/runtime/component"
)

// A remote is the server as any worker but the first has it.
type remote struct {
	peers component.Peers
	name  string
}

func (m remote) serve(ctx context.Context, r request) (answer reply, err error) {
	data, err := encode(r)
	if err == nil {
		data, err = m.peers.AskFirst(ctx, m.name, data)
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&answer)
	}
	return answer, err
}

func answerWith(server Server) func(context.Context, []byte) ([]byte, error) {
	return func(ctx context.Context, data []byte) ([]byte, error) {
		var r request
		if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&r); err != nil {
			return nil, err
		}
		answer, err := server.serve(ctx, r)
		if err != nil {
			return nil, err
		}
		return encode(answer)
	}
}

func encode(message any) ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(message)
	return buffer.Bytes(), err
}

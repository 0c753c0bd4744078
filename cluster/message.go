package cluster

import (
	"encoding/json"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ecsql/ecsql/internal/sentinel"
	"github.com/ecsql/ecsql/store"
)

// docs/zones.md describes the messages.
const (
	messageFormat = 1
	headerKey     = "Ecsql"
	checksumKey   = "Ecsql-Checksum"
)

// A kind of message is the last word of its subject.
type kind string

const (
	leaseKind  kind = "lease"  // it has no data
	patchKind  kind = "patch"  // its data is part of a shipment
	backupKind kind = "backup" // its data is a backup's description
)

// A position is a place in a stream: just after the message with this sequence and checksum.
type position struct {
	Sequence uint64 `json:"sequence"`
	Checksum uint32 `json:"checksum"`
}

type header struct {
	Format   int           `json:"format"`
	Previous position      `json:"previous"`
	Term     string        `json:"term"`    // drawn by the leader that wrote it
	Version  int64         `json:"version"` // that the stream holds with it; 0 until the leader has published one
	Lease    time.Duration `json:"lease"`   // in which no standby takes over
	Part     int           `json:"part,omitempty"`
	Parts    int           `json:"parts,omitempty"`
}

type message struct {
	header
	kind kind
	data []byte
	at   position
}

// endsPatch reports whether the message is the last part of a patch.
func (m message) endsPatch() bool { return m.kind == patchKind && m.Part == m.Parts }

// size is about what the message takes in the stream.
func (m message) size() int64 { return int64(len(m.data)) + 256 }

func checksum(k kind, header string, data []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum([]byte(string(k)+header), table), table, data)
}

// seal gives a message its position, and returns it as NATS carries it.
func (m *message) seal(zone string) (*nats.Msg, error) {
	m.Format = messageFormat
	text, err := json.Marshal(m.header)
	m.at = position{m.Previous.Sequence + 1, checksum(m.kind, string(text), m.data)}
	fields := nats.Header{headerKey: {string(text)}, checksumKey: {strconv.FormatUint(uint64(m.at.Checksum), 10)}}
	return &nats.Msg{Subject: subjectPrefix(zone) + string(m.kind), Header: fields, Data: m.data}, err
}

// unseal checks a message by itself.
func unseal(sequence uint64, subject string, fields nats.Header, data []byte) (message, error) {
	m := message{kind: kind(subject[strings.LastIndexByte(subject, '.')+1:]), data: data}
	text := fields.Get(headerKey)
	m.at = position{sequence, checksum(m.kind, text, data)}
	switch {
	case json.Unmarshal([]byte(text), &m.header) != nil:
		return m, damaged("message %d of the stream was not written by ecsql", sequence)
	case m.Format > messageFormat:
		return m, sentinel.Errorf(store.ErrNewerFormat, "the stream has format %d, and this release reads format %d", m.Format, messageFormat)
	case fields.Get(checksumKey) != strconv.FormatUint(uint64(m.at.Checksum), 10):
		return m, damaged("message %d of the stream has a wrong checksum", sequence)
	}
	return m, nil
}

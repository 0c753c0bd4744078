package history

import (
	"encoding/json"
	"slices"

	"github.com/ecsql/ecsql/schema"
	"github.com/ecsql/ecsql/store/internal/pages"
	"github.com/ecsql/ecsql/store/internal/patch"
)

// A standby gets merged patches, which have no causes. So it records nothing itself, and adopts its leader's commits.

type shippedCommit struct {
	Version int64         `json:"version"`
	Tick    int64         `json:"tick"`
	Time    int64         `json:"time"`
	Sampled int64         `json:"sampled"`
	Steps   []shippedStep `json:"steps"`
}

type shippedStep struct {
	Kind     string        `json:"kind"`
	Name     string        `json:"name,omitempty"`
	Actor    schema.Handle `json:"actor,omitempty"`
	Argument []byte        `json:"argument,omitempty"`
	Durable  bool          `json:"durable,omitempty"`
	FreeSlot pages.Slot    `json:"free_slot,omitempty"`
	Patch    []byte        `json:"patch"`
}

// StartShipping has the recorder keep each later commit for Ship. The caller has the turn to write.
func (r *Recorder) StartShipping() { r.shipping = true }

// Ship returns the kept commits up to a version, and forgets them.
func (r *Recorder) Ship(upTo int64) ([]byte, error) {
	r.mu.Lock()
	n := countUpTo(r.unshipped, upTo)
	commits := slices.Clone(r.unshipped[:n])
	r.unshipped = slices.Delete(r.unshipped, 0, n)
	r.mu.Unlock()

	shipped := make([]shippedCommit, len(commits))
	for i, c := range commits {
		shipped[i] = shippedCommit{c.Version, c.Tick, c.Time, c.Sampled, nil}
		for _, s := range c.Steps {
			data := new(patch.Encoder).Append(nil, s.Patch)
			shipped[i].Steps = append(shipped[i].Steps, shippedStep{s.Kind, s.Name, s.Actor, s.Argument, s.Durable, s.FreeSlot, data})
		}
	}
	return json.Marshal(shipped)
}

// Unship reads what Ship returned.
func Unship(data []byte) ([]Commit, error) {
	var shipped []shippedCommit
	if err := json.Unmarshal(data, &shipped); err != nil {
		return nil, err
	}
	commits := make([]Commit, len(shipped))
	for i, c := range shipped {
		commits[i] = Commit{c.Version, c.Tick, c.Time, c.Sampled, nil}
		for _, s := range c.Steps {
			p, err := new(patch.Decoder).Decode(s.Patch)
			if err != nil {
				return nil, err
			}
			commits[i].Steps = append(commits[i].Steps, Step{s.Kind, s.Name, s.Actor, s.Argument, s.Durable, s.FreeSlot, p})
		}
	}
	return commits, nil
}

// Adopt takes the place of Record and Confirm for another recorder's commits. Call revoke if they are not published.
func (r *Recorder) Adopt(commits []Commit) (revoke func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unsaved = append(r.unsaved, commits...)
	for _, c := range commits {
		r.lastTime = max(r.lastTime, c.Time)
	}
	return func() { r.revoke(len(commits)) }
}

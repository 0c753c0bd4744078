package explorer

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"net/http"

	"github.com/ecsql/ecsql/internal/door"
	"github.com/ecsql/ecsql/spatial"
	"github.com/ecsql/ecsql/store"
)

const (
	maxDots   = 15_000 // more entities than this in view are sent as a density
	maxBins   = 80_000
	binPixels = 3
	steps     = math.MaxUint16 // across the box, for the places of dots and lines
)

type frameRequest struct {
	moment
	Box    edges          `json:"box"`
	Width  float64        `json:"width"` // of the box, in pixels
	Colour colourRequest  `json:"colour"`
	Cells  bool           `json:"cells"`
	Marks  []store.Handle `json:"marks"` // entities whose exact places are wanted, in view or not
	Have   string         `json:"have"`  // the stamp of the frame that the page has for this same request
}

// edges are a box's least x and y, and then its greatest.
type edges [4]float64

func (e edges) box() spatial.Box { return spatial.Box{MinX: e[0], MinY: e[1], MaxX: e[2], MaxY: e[3]} }

// A frame is what the map shows of one version. A dot is an entity, or in a density one entity of a bin.
type frame struct {
	Stamp       string      `json:"stamp"`
	Sampled     bool        `json:"sampled"` // its hot values are from a sample before its tick
	Bounds      *edges      `json:"bounds"`  // of every position
	Density     bool        `json:"density"`
	Labels      []string    `json:"labels"` // of the colour codes; nil if they are steps along Range
	Range       *[2]float64 `json:"range"`
	Templates   []string    `json:"templates"` // of the dots that lack the field; nil if the colour is the template
	Dots        int         `json:"dots"`
	MarkCount   int         `json:"markCount"`
	LineCount   int         `json:"lineCount"`
	WideHandles bool        `json:"wideHandles"`
	grid

	position store.Table[store.Position]
	marks    []float64 // x and y, or NaN
	handles  []store.Handle
	weights  []uint32 // only in a density
	places   []uint16 // column and row
	lines    []uint16 // two places each
	codes    []byte
	lacking  []byte // a code among Templates for each dot whose code is noValue
}

// A grid cuts a box into columns and rows.
type grid struct {
	Box     edges `json:"box"`
	Columns int   `json:"columns"`
	Rows    int   `json:"rows"`
}

// frame answers with no bytes if the page's frame is still current.
func (h *handler) frame(ctx context.Context, request frameRequest) (encoded []byte, err error) {
	if !request.valid() {
		return nil, refusal{http.StatusBadRequest, "the map's box is empty or too large"}
	}
	loads := h.source.loads.Load() // first, so that it is never newer than the version
	s, err := h.snapshot(request.moment)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	err = s.ViewContext(ctx, func(tx *store.Tx) error {
		f := frame{
			Stamp:       fmt.Sprint(loads, s.Epoch(), s.Counters()),
			Sampled:     !s.Exact(),
			WideHandles: door.Open(tx).HandleBound() > math.MaxUint32,
		}
		if f.Stamp == request.Have {
			return nil
		}
		f.position = store.MustBind[store.Position](tx.World()) // A tick from the file's history is a world of its own.
		f.plot(tx, request)
		f.mark(tx, request.Marks)
		if request.Cells {
			f.lines = cellLines(tx.Space(store.Condition{}), f.Box.box(), request.pixel())
		}
		if err := f.colour(tx, request.Colour); err != nil {
			return err
		}
		encoded, err = f.encode()
		return err
	})
	return encoded, err
}

func (r frameRequest) valid() bool {
	sane := func(length float64) bool {
		return length > 0 && length < math.MaxFloat64/4 && steps/length < math.MaxFloat64
	}
	width, height := r.Box[2]-r.Box[0], r.Box[3]-r.Box[1]
	return sane(width) && sane(height) && r.Width >= 1 && r.Width <= steps && height/r.pixel() <= steps
}

// pixel returns the world's length of one pixel.
func (r frameRequest) pixel() float64 { return (r.Box[2] - r.Box[0]) / r.Width }

// bins returns a grid over the box whose lines lie on multiples of their spacing, so that panning moves no entity to
// another bin.
func (r frameRequest) bins() grid {
	height := (r.Box[3] - r.Box[1]) / r.pixel()
	side := r.pixel() * max(binPixels, math.Sqrt(r.Width*height/maxBins))
	minX, minY := math.Floor(r.Box[0]/side)*side, math.Floor(r.Box[1]/side)*side
	columns, rows := math.Ceil((r.Box[2]-r.Box[0])/side)+1, math.Ceil((r.Box[3]-r.Box[1])/side)+1
	return grid{edges{minX, minY, minX + columns*side, minY + rows*side}, int(columns), int(rows)}
}

// survey returns the bounds of all positions, and how many are in the box.
func (f *frame) survey(tx *store.Tx, box spatial.Box) (bounds *edges, inside int) {
	all := edges{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}
	store.Runs1(tx, f.position, func(handles []store.Handle, positions store.Slice[store.Position]) {
		for i := range handles {
			p := positions.At(i)
			if !all.box().Contains(p.X, p.Y) {
				all = edges{min(all[0], p.X), min(all[1], p.Y), max(all[2], p.X), max(all[3], p.Y)}
			}
			if box.Contains(p.X, p.Y) {
				inside++
			}
		}
	})
	if all[0] > all[2] {
		return nil, 0
	}
	return &all, inside
}

// plot scans the positions in place, which costs a small part of what bringing the quad tree up to date would.
func (f *frame) plot(tx *store.Tx, request frameRequest) {
	var inside int
	f.Bounds, inside = f.survey(tx, request.Box.box())
	f.grid = grid{request.Box, steps, steps}
	var dotOf []int32 // by bin, counting from 1
	f.Density = inside > maxDots
	if f.Density {
		f.grid = request.bins()
		dotOf = make([]int32, f.Columns*f.Rows)
		inside = min(inside, len(dotOf))
		f.weights = make([]uint32, 0, inside)
	}
	f.handles = make([]store.Handle, 0, inside)
	f.places = make([]uint16, 0, 2*inside)
	box := f.Box.box()
	perX, perY := float64(f.Columns)/(box.MaxX-box.MinX), float64(f.Rows)/(box.MaxY-box.MinY)
	store.Runs1(tx, f.position, func(handles []store.Handle, positions store.Slice[store.Position]) {
		for i, handle := range handles {
			p := positions.At(i)
			if !box.Contains(p.X, p.Y) {
				continue
			}
			column, row := step16((p.X-box.MinX)*perX, f.Columns), step16((p.Y-box.MinY)*perY, f.Rows)
			if f.Density {
				dot := &dotOf[int(row)*f.Columns+int(column)]
				if *dot != 0 {
					f.join(int(*dot-1), handle)
					continue
				}
				f.weights = append(f.weights, 1)
				*dot = int32(len(f.weights))
			}
			f.handles = append(f.handles, handle)
			f.places = append(f.places, column, row)
		}
	})
}

// join counts another entity into a bin. The one whose handle hashes lowest stands for the bin, which favours neither
// old entities nor new, and does not flicker.
func (f *frame) join(dot int, h store.Handle) {
	const golden = 0x9e3779b97f4a7c15
	f.weights[dot]++
	if uint64(h)*golden < uint64(f.handles[dot])*golden {
		f.handles[dot] = h
	}
}

// step16 returns which of so many steps a distance falls in, the far edge being in the last.
func step16(distance float64, count int) uint16 { return uint16(min(max(int(distance), 0), count-1)) }

func (f *frame) mark(tx *store.Tx, handles []store.Handle) {
	f.marks = make([]float64, 0, 2*len(handles))
	for _, handle := range handles {
		p, ok := f.position.Get(tx, handle)
		if !ok {
			p.X, p.Y = math.NaN(), math.NaN()
		}
		f.marks = append(f.marks, p.X, p.Y)
	}
}

// encode writes the length of a JSON header, the header, and then the arrays, widest first so that each is aligned.
func (f *frame) encode() ([]byte, error) {
	f.Dots = len(f.handles)
	f.MarkCount = len(f.marks) / 2
	f.LineCount = len(f.lines) / 4
	header, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	for len(header)%8 != 4 {
		header = append(header, ' ')
	}
	order := binary.LittleEndian
	out := make([]byte, 0, 4+len(header)+16*f.MarkCount+14*f.Dots+8*f.LineCount)
	out = order.AppendUint32(out, uint32(len(header)))
	out = append(out, header...)
	for _, x := range f.marks {
		out = order.AppendUint64(out, math.Float64bits(x))
	}
	for _, handle := range f.handles {
		if f.WideHandles {
			out = order.AppendUint64(out, math.Float64bits(float64(handle)))
		} else {
			out = order.AppendUint32(out, uint32(handle))
		}
	}
	for _, weight := range f.weights {
		out = order.AppendUint32(out, weight)
	}
	for _, places := range [][]uint16{f.places, f.lines} {
		for _, place := range places {
			out = order.AppendUint16(out, place)
		}
	}
	out = append(out, f.codes...)
	return append(out, f.lacking...), nil
}

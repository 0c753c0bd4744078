package migrate

// Progress is told how much of a job is done, from 0 to 1. A nil one listens to nothing.
type Progress func(fraction float64)

// Report says that so many of the job's units are done.
func (p Progress) Report(done, total int) {
	if p != nil && total > 0 {
		p(min(1, float64(done)/float64(total)))
	}
}

// Part returns the progress of one of n equal parts of the job, counted from 0.
func (p Progress) Part(i, n int) Progress {
	if p == nil {
		return nil
	}
	return func(fraction float64) { p((float64(i) + fraction) / float64(n)) }
}

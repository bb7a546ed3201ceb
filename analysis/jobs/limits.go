package jobs

// maxFactories is how many makers and factories, one inside the other, are followed to see that an object is made once.
// Past it the lifetime is not known, which hides no finding.
const maxFactories = 4

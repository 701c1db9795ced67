// Stands in for a package that a bundled one imports and never calls.
module.exports = {};

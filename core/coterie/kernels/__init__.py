"""Numerical kernels that methods share: distinct rows, neighbours, spanning trees and samples."""

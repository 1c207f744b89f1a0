"""Train the history signal: replay the past, fit trees and rules, and measure what a young history costs."""

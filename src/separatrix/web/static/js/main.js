// The page only paints. Every number on it comes from the Python server.
import "./address.js";
import "./answers.js";
import "./banners.js";
import "./controls.js";
import "./curve.js";
import "./data-panel.js";
import "./diagram.js";
import "./drawing.js";
import "./exports.js";
import "./logic.js";
import "./player.js";
import "./plot.js";
import "./readings.js";
import { connect } from "./server.js";

connect();

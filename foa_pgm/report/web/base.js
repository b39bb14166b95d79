/* exported byId, element */

/** @param {string} id Of an element that the page is sure to have. */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Text only ever enters the page as text nodes.
 * @param {string} tag
 * @param {...(Node | string)} children
 */
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}
